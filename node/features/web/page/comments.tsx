// Line comments. Each is saved as it is typed, and stays until the session has it.
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Comment } from "../wire.ts";
import { useAttempt } from "./api.ts";

export type Ask = <R>(name: string, params?: object) => Promise<R>;
export type Review = ReturnType<typeof useReview>;

type ById = Record<string, Comment>;

/** The browser holds each edit until the server has it, so one made while that or the session is away is saved later. */
function unsavedIn(root: string | undefined, change?: (all: ById) => unknown): Comment[] {
	const key = `comments ${root}`;
	const all: ById = JSON.parse(localStorage.getItem(key) ?? "{}");
	if (change) {
		change(all);
		localStorage.setItem(key, JSON.stringify(all));
	}
	return Object.values(all);
}

/** The comments on the worktree `root`, once that is known. */
export function useReview(ask: Ask, root: string | undefined) {
	const [comments, setComments] = useState<Comment[]>([]);
	const [isSending, setSending] = useState(false);
	const [problem, attempt] = useAttempt();
	const state = useRef({ lane: Promise.resolve(true), newest: "", root }).current;
	state.root = root;

	async function saveAll(): Promise<void> {
		for (const comment of unsavedIn(root)) {
			await ask(comment.body.trim() ? "keep" : "discard", { ...comment, root });
			unsavedIn(root, (all) => all[comment.id]?.body === comment.body && delete all[comment.id]);
		}
	}
	/** One request at a time, so that an older edit never lands on a newer. */
	function inTurn(work: () => Promise<void>): Promise<boolean> {
		state.lane = state.lane.then(() => attempt(work()));
		return state.lane;
	}
	function save(comment: Comment): void {
		unsavedIn(root, (all) => (all[comment.id] = comment));
		void inTurn(saveAll);
	}
	async function load(): Promise<void> {
		const saved = await ask<Comment[]>("comments", { root });
		const latest = new Map([...saved, ...unsavedIn(root)].map((comment) => [comment.id, comment]));
		const written = [...latest.values()].filter(({ body }) => body.trim());
		// One that has just been begun is nowhere else.
		if (state.root === root)
			setComments((shown) => [...written, ...shown.filter(({ id, body }) => !body && !latest.has(id))]);
		await saveAll();
	}
	useLayoutEffect(() => {
		setComments([]);
		if (root) void inTurn(load);
	}, [root]);

	return {
		comments,
		isSending,
		problem,
		isNewest: (id: string) => id === state.newest,
		begin(place: Omit<Comment, "id" | "body">): void {
			state.newest = crypto.randomUUID();
			setComments([...comments, { ...place, id: state.newest, body: "" }]);
		},
		write(comment: Comment): void {
			setComments((all) => all.map((other) => (other.id === comment.id ? comment : other)));
			save(comment);
		},
		remove(comment: Comment): void {
			setComments((all) => all.filter(({ id }) => id !== comment.id));
			save({ ...comment, body: "" });
		},
		async publish(): Promise<void> {
			setSending(true);
			if ((await inTurn(saveAll)) && (await attempt(ask("publish", { root })))) await inTurn(load);
			setSending(false);
		},
	};
}

export function Draft({ comment, review }: { comment: Comment; review: Review }): JSX.Element {
	const field = useRef<HTMLTextAreaElement>(null);
	useEffect(() => void (review.isNewest(comment.id) && !comment.body && field.current?.focus()), []);
	return (
		<div class="draft row">
			<textarea
				class="gap"
				ref={field}
				aria-label="Comment"
				placeholder="What should change here?"
				value={comment.body}
				onInput={({ currentTarget }) => review.write({ ...comment, body: currentTarget.value })}
			/>
			<button type="button" class="quiet" onClick={() => review.remove(comment)}>
				Delete
			</button>
		</div>
	);
}
