// The server, as the page sees it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Acts, Page, Summary } from "../wire.ts";

export const RETRY_MS = 1000;

export interface ViewProps {
	session: Summary;
	/** The ids of all sessions that are running. */
	running: string[];
}

export const page: Page = location.pathname === "/pidiff" ? "pidiff" : "pidash";

/** Takes the token out of the address bar and the history. Gives the session that the link names. */
export async function signIn(): Promise<string> {
	const given = new URLSearchParams(location.hash.slice(1));
	const [ticket, session] = [given.get("ticket"), given.get("session") ?? ""];
	const token =
		given.get("token") ?? (ticket && (await (await fetch("/ticket", { method: "POST", body: ticket })).json()).token);
	if (token) localStorage.setItem("token", token);
	history.replaceState(null, "", `#session=${session}`);
	return session;
}

export async function request<R>(path: string, body?: object): Promise<R> {
	const headers = { authorization: `Bearer ${localStorage.getItem("token")}` };
	const response = await fetch(`/api/${path}`, {
		headers,
		method: body ? "POST" : "GET",
		body: JSON.stringify(body),
	}).catch(() => {
		throw new Error(`The server does not answer. /${page} start starts it.`);
	});
	const result = await response.json();
	if (!response.ok) throw new Error(result.error);
	return result;
}

export function act<K extends keyof Acts>(
	session: string,
	name: K,
	params: Parameters<Acts[K]>[0],
): Promise<ReturnType<Acts[K]>> {
	return request(`sessions/${session}/${name}`, params);
}

/** The running sessions, kept up to date, and what stands in the way of that. */
export function useSessions(): { sessions?: Summary[]; problem?: string } {
	const [state, setState] = useState<ReturnType<typeof useSessions>>({});
	useLayoutEffect(() => {
		async function follow(): Promise<never> {
			for (let known = -1; ; ) {
				try {
					const { revision, sessions } = await request<{ revision: number; sessions: Summary[] }>(
						`sessions?page=${page}&known=${known}`,
					);
					known = revision;
					setState({ sessions });
				} catch (error) {
					known = -1;
					setState(({ sessions }) => ({ sessions, problem: (error as Error).message }));
					await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
				}
			}
		}
		void follow();
	}, []);
	return state;
}

/** A failure to show, and a way to run work that may have one. That says whether the work succeeded. */
export function useAttempt(): [problem: string, attempt: (work: Promise<unknown>) => Promise<boolean>] {
	const [problem, setProblem] = useState("");
	async function attempt(work: Promise<unknown>): Promise<boolean> {
		const failure = await work.then(
			() => "",
			(error: Error) => error.message,
		);
		setProblem(failure);
		return !failure;
	}
	return [problem, attempt];
}

/** Text that outlives a reload of the page. */
export function useKept(key: string, initial = ""): [string, (text: string) => void] {
	const [text, setText] = useState(localStorage.getItem(key) ?? initial);
	function keep(next: string): void {
		setText(next);
		if (next) localStorage.setItem(key, next);
		else localStorage.removeItem(key);
	}
	return [text, keep];
}
