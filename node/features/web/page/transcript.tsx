import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Excerpt, Item, Part, Summary } from "../wire.ts";
import { act, RETRY_MS } from "./api.ts";
import { Markdown } from "./markup.tsx";

type Result = Extract<Part, { kind: "result" }>;
const NAMES: Record<string, string> = { user: "You", assistant: "Pi" };
const NEAR_END = 80;

function PartView({
	part,
	from,
	results,
}: {
	part: Part;
	from: string;
	results: Map<string, Result>;
}): JSX.Element | null {
	if (part.kind === "result" || !part.text) return null;
	if (part.kind === "error") return <p class="failed">{part.text}</p>;
	if (part.kind === "thinking")
		return (
			<details>
				<summary>Thinking</summary>
				<Markdown text={part.text} />
			</details>
		);
	if (part.kind !== "call") return from === "user" ? <p class="typed">{part.text}</p> : <Markdown text={part.text} />;
	const result = results.get(part.id);
	return (
		<details>
			<summary>
				<b class={result?.failed ? "failed" : ""}>{part.name}</b> <code>{part.subject}</code>{" "}
				{result?.failed ? "failed" : !result && part.id && "…"}
			</summary>
			<pre>{part.text}</pre>
			{result && <pre>{result.text}</pre>}
		</details>
	);
}

function ItemView({
	item: { from, time, parts },
	follows,
	results,
}: {
	item: Item;
	follows: boolean;
	results: Map<string, Result>;
}): JSX.Element {
	return (
		<article class={from === "user" ? "user" : ""}>
			{!follows && (
				<h3>
					{NAMES[from] ?? from} <time>{new Date(time).toTimeString().slice(0, 5)}</time>
				</h3>
			)}
			{parts.map((part, index) => (
				<PartView key={index} part={part} from={from} results={results} />
			))}
		</article>
	);
}

function joined(shown: Excerpt | undefined, next: Excerpt, backwards: boolean): Excerpt {
	if (!shown || next.fresh) return next;
	if (backwards) return { ...next, items: [...next.items, ...shown.items] };
	// The same array spares settled messages a redraw for each delta.
	const items = next.items.length > 0 ? [...shown.items, ...next.items] : shown.items;
	return { ...next, items, earlier: shown.earlier };
}

/** Requests go one at a time, each from where the last ended. */
function useExcerpt({ id, revision }: Summary): [Excerpt | undefined, () => void] {
	const [shown, setShown] = useState<Excerpt>();
	const state = useRef({ shown, lane: Promise.resolve(), waiting: false, isMounted: true }).current;

	async function load(backwards: boolean): Promise<void> {
		const had = state.shown?.items ?? [];
		const next = await act(id, "transcript", backwards ? { before: had[0]?.id } : { after: had.at(-1)?.id });
		state.shown = joined(state.shown, next, backwards);
		setShown(state.shown);
	}
	function catchUp(): void {
		if (state.waiting || !state.isMounted) return;
		state.waiting = true;
		state.lane = state.lane.then(() => {
			state.waiting = false;
			return load(false).catch(() => void setTimeout(catchUp, RETRY_MS));
		});
	}
	function loadEarlier(): void {
		state.lane = state.lane.then(() => load(true)).catch(() => {});
	}
	useEffect(() => {
		return () => {
			state.isMounted = false;
		};
	}, []);
	useLayoutEffect(catchUp, [revision]);
	return [shown, loadEarlier];
}

export function Transcript({ session }: { session: Summary }): JSX.Element {
	const [shown, loadEarlier] = useExcerpt(session);
	const [box, following] = [useRef<HTMLDivElement>(null), useRef(true)];
	const { items, streaming, earlier } = shown ?? {};
	const [results, settled, lastFrom] = useMemo(() => {
		const results = new Map(
			items?.flatMap(({ parts }) =>
				parts.flatMap((part) => (part.kind === "result" ? [[part.id, part] as const] : [])),
			),
		);
		const said = items?.filter(({ from }) => from !== "tool") ?? [];
		const views = said.map((item, index) => (
			<ItemView
				key={item.id}
				item={item}
				follows={item.from === "assistant" && said[index - 1]?.from === item.from}
				results={results}
			/>
		));
		return [results, views, said.at(-1)?.from] as const;
	}, [items]);
	const follow = () => void (following.current && box.current?.scrollTo(0, box.current.scrollHeight));
	useLayoutEffect(follow);
	/** The message that was first when earlier ones were asked for, which keeps its place in view. */
	const anchor = useRef<Element | null>(null);
	useLayoutEffect(() => {
		anchor.current?.scrollIntoView({ block: "center" });
		anchor.current = null;
	}, [items?.[0]?.id]);
	function showEarlier(): void {
		anchor.current = box.current?.querySelector("article") ?? null;
		loadEarlier();
	}
	useEffect(() => {
		const watcher = new ResizeObserver(follow);
		if (box.current) watcher.observe(box.current);
		return () => watcher.disconnect();
	}, []);
	return (
		<div
			class="transcript"
			role="log"
			aria-live="off"
			ref={box}
			onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
				(following.current = scrollHeight - scrollTop - clientHeight < NEAR_END)
			}
		>
			{earlier && (
				<button type="button" onClick={showEarlier}>
					Show earlier messages
				</button>
			)}
			{items?.length === 0 && !streaming && <p class="empty">Nothing has been said yet.</p>}
			{settled}
			{streaming && <ItemView item={streaming} follows={lastFrom === "assistant"} results={results} />}
			{session.queued.map((text, index) => (
				<p key={index} class="muted typed">
					Waiting: {text}
				</p>
			))}
		</div>
	);
}
