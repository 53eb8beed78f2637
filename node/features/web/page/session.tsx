// pidash: one session.
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Acts } from "../wire.ts";
import { act, useAttempt, type ViewProps } from "./api.ts";
import { Choice } from "./choice.tsx";
import { Composer } from "./composer.tsx";
import { Problem } from "./markup.tsx";
import { Question } from "./question.tsx";
import { Transcript } from "./transcript.tsx";

const BOARD_MS = 1500;

function useBoard(id: string): ReturnType<Acts["board"]> {
	const [board, setBoard] = useState<ReturnType<Acts["board"]>>({ sections: [], models: [], levels: [] });
	useEffect(() => {
		let isShown = true;
		async function poll(): Promise<void> {
			// The list of sessions says when the server or the session has gone.
			if (!document.hidden) await act(id, "board", {}).then(setBoard, () => {});
			setTimeout(() => isShown && poll(), BOARD_MS);
		}
		void poll();
		return () => {
			isShown = false;
		};
	}, [id]);
	return board;
}

export function Session({ session, running }: ViewProps): JSX.Element {
	const { id, name, model, thinking, context, cost, questions } = session;
	const { sections, models, levels } = useBoard(id);
	const [problem, attempt] = useAttempt();
	const question = questions.at(-1);
	return (
		<>
			<header class="row">
				<h2 class="gap">{name}</h2>
				<Choice
					label="Model"
					value={model}
					options={[...new Set([...models, model])]}
					onChange={(chosen) => attempt(act(id, "model", { model: chosen }))}
				/>
				<Choice
					label="Thinking"
					value={thinking}
					options={[...new Set([...levels, thinking])]}
					onChange={(chosen) => attempt(act(id, "model", { thinking: chosen }))}
				/>
				<span class="muted">
					{Math.round(context ?? 0)}% of context, ${cost.toFixed(2)}
				</span>
			</header>
			<Problem text={problem} />
			<div class="panes">
				<div class="column">
					<Transcript session={session} />
					{question && <Question key={question.id} session={id} question={question} />}
					{session.state === "waiting" && !question && (
						<p class="question">An extension's dialog waits in this session's own window.</p>
					)}
					<Composer session={session} running={running} />
				</div>
				{sections.length > 0 && (
					<aside>
						{sections.map(({ title, rows }) => (
							<section key={title}>
								<h3>{title}</h3>
								{rows.map(({ id: row, text, state, killable }) => (
									<p key={row} class="row">
										<span class="gap">{text}</span> <span class={`state ${state}`}>{state}</span>
										{killable && (
											<button
												type="button"
												aria-label={`Kill ${text}`}
												onClick={() => attempt(act(id, "kill", { id: row }))}
											>
												Kill
											</button>
										)}
									</p>
								))}
							</section>
						))}
					</aside>
				)}
			</div>
		</>
	);
}
