import { type JSX, render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Summary } from "../wire.ts";
import { page, signIn, useSessions } from "./api.ts";
import { Changes } from "./changes.tsx";
import { Problem } from "./markup.tsx";
import { Session } from "./session.tsx";
import "./style.css";

/** Tells of a session that has come to wait or has finished, while the page is out of sight. */
function useNotifications(sessions: Summary[]): void {
	const states = useRef(new Map<string, string>());
	useEffect(() => {
		for (const { id, name, state } of sessions) {
			const isNews = states.current.has(id) && states.current.get(id) !== state && state !== "working";
			if (isNews && !document.hasFocus() && globalThis.Notification?.permission === "granted")
				new Notification(state === "waiting" ? "Pi has a question" : "Pi has finished", { body: name, tag: id });
		}
		states.current = new Map(sessions.map(({ id, state }) => [id, state]));
		const waiting = sessions.filter(({ state }) => state === "waiting").length;
		document.title = waiting > 0 ? `(${waiting}) ${page}` : page;
	}, [sessions]);
}

function App({ first }: { first: string }): JSX.Element {
	const { sessions, problem } = useSessions();
	const [chosen, setChosen] = useState(first);
	const [permission, setPermission] = useState(globalThis.Notification?.permission);
	const projects = [...Map.groupBy(sessions ?? [], ({ project }) => project)];
	const all = projects.flatMap(([, members]) => members);
	const last = useRef<Summary | undefined>(undefined);
	const ids = all.map(({ id }) => id);
	// A session that ends stays in view, so that nothing typed for it goes to another.
	// A link gives only the end of an id.
	const current = all.find(({ id }) => id.endsWith(chosen)) ?? last.current ?? all[0];
	const hasEnded = current && !ids.includes(current.id);
	last.current = current;
	useNotifications(page === "pidash" ? all : []);

	function choose(id: string): void {
		setChosen(id);
		history.replaceState(null, "", `#session=${id}`);
	}
	useEffect(() => {
		if (current && current.id !== chosen) choose(current.id);
		function step({ altKey, key }: KeyboardEvent): void {
			const by = altKey && { ArrowUp: -1, ArrowDown: 1 }[key];
			const next = by && all[all.findIndex(({ id }) => id === chosen) + by];
			if (next) choose(next.id);
		}
		addEventListener("keydown", step);
		return () => removeEventListener("keydown", step);
	});

	const View = page === "pidash" ? Session : Changes;
	const other = page === "pidash" ? "pidiff" : "pidash";
	return (
		<>
			<nav aria-label="Sessions">
				<h1>
					{page} <a href={`/${other}#session=${chosen}`}>{other}</a>
				</h1>
				{projects.map(([project, members]) => (
					<section key={project}>
						<h2 title={project}>{project}</h2>
						{members.map(({ id, name, state }) => (
							<button key={id} type="button" class="entry" aria-current={id === current?.id} onClick={() => choose(id)}>
								<span class="name">{name}</span> <span class={`state ${state}`}>{state}</span>
							</button>
						))}
					</section>
				))}
				{page === "pidash" && permission === "default" && (
					<button
						type="button"
						class="quiet notify"
						onClick={() => Notification.requestPermission().then(setPermission)}
					>
						Notify me when needed
					</button>
				)}
			</nav>
			<main>
				<Problem
					text={problem ?? (hasEnded ? "This session has ended. Choose another: what you typed is kept." : "")}
				/>
				{current ? (
					<View key={current.id} session={current} running={ids} />
				) : (
					sessions && <p class="empty">No session is running.</p>
				)}
			</main>
		</>
	);
}

// A new link opened in this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());
render(<App first={await signIn()} />, document.body);
