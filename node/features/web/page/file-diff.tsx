// One file's hunks, which are drawn only once they come near the view.
import { Fragment, type JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../wire.ts";
import { Draft, type Review } from "./comments.tsx";
import { highlighted } from "./markup.tsx";

interface Line {
	sign: string;
	text: string;
	code?: JSX.Element;
	old?: number;
	new?: number;
}
/** Its line on each side. In the unified view a changed row has only one. */
type Row = { old?: Line; new?: Line };

const MOST_UNASKED = 2000;
export const LINE_PX = 20;

function rowsOf({ oldStart, newStart, lines }: FileDiff["hunks"][number], path: string, split: boolean): Row[] {
	const all = lines
		.filter((line) => !line.startsWith("\\"))
		.map((line): Line => ({ sign: line.charAt(0), text: line.slice(1).replace(/\r$/, "") }));
	for (const [side, start, absent] of [
		["old", oldStart, "+"],
		["new", newStart, "-"],
	] as const) {
		const own = all.filter(({ sign }) => sign !== absent);
		const codes = highlighted(
			own.map(({ text }) => text),
			path,
		);
		for (const [index, line] of own.entries()) Object.assign(line, { [side]: start + index, code: codes[index] });
	}
	const rows: Row[] = [];
	/** The first row whose removed line has no added one beside it yet. */
	let unpaired = 0;
	for (const line of all) {
		const beside = split && line.sign === "+" ? rows[unpaired] : undefined;
		if (beside) beside.new = line;
		else rows.push({ old: line.old ? line : undefined, new: line.new ? line : undefined });
		if (line.sign !== "-") unpaired = beside ? unpaired + 1 : rows.length;
	}
	return rows;
}

function Hunks({ file: { path, hunks }, split, review }: Props): JSX.Element {
	const parts = useMemo(() => hunks.map((hunk) => rowsOf(hunk, path, split)), [hunks, path, split]);
	const own = review.comments.filter(({ file }) => file === path);
	const tone = (line?: Line) => (line ? ({ "+": "plus", "-": "minus" }[line.sign] ?? "") : "absent");
	const number = (line: Line | undefined, side: "old" | "new", shade: string) =>
		line ? (
			<button
				type="button"
				class={`number ${shade}`}
				aria-label={`Comment on ${side} line ${line[side]}`}
				onClick={() => review.begin({ file: path, side, line: line[side] ?? 0, quote: line.text })}
			>
				{line[side]}
			</button>
		) : (
			<span class={shade} />
		);
	const cell = (line?: Line) => <div class={`line ${tone(line)}`}>{line?.code}</div>;
	return (
		<div class={split ? "lines split" : "lines"}>
			{parts.map((rows, at) => (
				<Fragment key={at}>
					<div class="hunk">Line {hunks[at]?.newStart}</div>
					{rows.map((row, index) => (
						<Fragment key={index}>
							{number(row.old, "old", tone(split ? row.old : (row.old ?? row.new)))}
							{split && cell(row.old)}
							{number(row.new, "new", tone(split ? row.new : (row.old ?? row.new)))}
							{cell(split ? row.new : (row.new ?? row.old))}
							{own
								.filter(({ side, line }) => row[side]?.[side] === line)
								.map((comment) => (
									<Draft key={comment.id} comment={comment} review={review} />
								))}
						</Fragment>
					))}
				</Fragment>
			))}
		</div>
	);
}

interface Props {
	file: FileDiff;
	split: boolean;
	review: Review;
}

export function Counts({ file: { added, removed } }: { file: FileDiff }): JSX.Element | null {
	if (added + removed === 0) return null;
	return (
		<span class="counts">
			<ins>+{added}</ins> <del>−{removed}</del>
		</span>
	);
}

export const lengthOf = ({ hunks }: FileDiff): number =>
	hunks.reduce((total, { lines }) => total + lines.length + 1, 0);

export function FileView(props: Props & { startsNear: boolean }): JSX.Element {
	const { path, from, kind, note } = props.file;
	const length = lengthOf(props.file);
	const [isNear, setNear] = useState(props.startsNear);
	const [isWanted, setWanted] = useState(length <= MOST_UNASKED);
	const box = useRef<HTMLElement>(null);
	useEffect(() => {
		const watcher = new IntersectionObserver(
			(seen) => seen.some(({ isIntersecting }) => isIntersecting) && setNear(true),
			{ root: box.current?.parentElement, rootMargin: "800px" },
		);
		if (box.current) watcher.observe(box.current);
		return () => watcher.disconnect();
	}, []);
	return (
		<section class="file" id={`file ${path}`} tabIndex={-1} ref={box}>
			<h3 class="row">
				<span class="gap">{from ? `${from} → ${path}` : path}</span> <span class="muted">{kind}</span>{" "}
				<Counts file={props.file} />
			</h3>
			{note && <p class="muted">{note}</p>}
			{!isWanted ? (
				<p>
					<button type="button" onClick={() => setWanted(true)}>
						Show {length.toLocaleString()} lines
					</button>
				</p>
			) : isNear ? (
				<Hunks {...props} />
			) : (
				<div style={{ height: `${length * LINE_PX}px` }} />
			)}
		</section>
	);
}
