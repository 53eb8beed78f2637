// Line comments. Each is saved as it is typed, and stays until the session has it.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Comment } from "../wire.ts";
import { useAttempt } from "./api.ts";

export type Ask = <R>(name: string, params?: object) => Promise<R>;
export type Review = ReturnType<typeof useReview>;

/** `ask` changes with the worktree. */
export function useReview(ask: Ask) {
	const [comments, setComments] = useState<Comment[]>([]);
	const [isSending, setSending] = useState(false);
	const [problem, attempt] = useAttempt();
	const state = useRef({ lane: Promise.resolve(true), unsaved: new Map<string, Comment>(), newest: "" }).current;
	useEffect(() => void attempt(ask<Comment[]>("comments").then(setComments)), [ask]);

	async function saveAll(): Promise<void> {
		for (const [id, comment] of state.unsaved) {
			await ask(comment.body.trim() ? "keep" : "discard", comment);
			if (state.unsaved.get(id) === comment) state.unsaved.delete(id);
		}
	}
	function save(comment?: Comment): Promise<boolean> {
		if (comment) state.unsaved.set(comment.id, comment);
		state.lane = state.lane.then(() => attempt(saveAll()));
		return state.lane;
	}
	useEffect(() => {
		const warn = (event: Event) => state.unsaved.size > 0 && event.preventDefault();
		addEventListener("beforeunload", warn);
		return () => removeEventListener("beforeunload", warn);
	}, []);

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
			void save(comment);
		},
		remove(comment: Comment): void {
			setComments((all) => all.filter(({ id }) => id !== comment.id));
			void save({ ...comment, body: "" });
		},
		async publish(): Promise<void> {
			setSending(true);
			if (await save())
				await attempt(
					ask("publish")
						.then(() => save())
						.then(() => ask<Comment[]>("comments"))
						.then(setComments),
				);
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
