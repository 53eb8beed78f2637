// Three-way merge by lines. Unlike diff3 it accepts changes to neighbouring lines, which is how people and agents meet.
import { applyHunks, bareLines, diffLines, type Hunk } from "./lines.ts";

export interface Conflict {
	/** Where our lines stand in the merged text, from 0. */
	start: number;
	/** Where they stand in our own text. */
	ourStart: number;
	ours: string[];
	theirs: string[];
}

export interface Merged {
	/** Both sides' changes; in a conflict, ours. */
	text: string;
	conflicts: Conflict[];
}

type Sided = Hunk & { isOurs: boolean };

/** One side's changes. Lines rewritten one for one are separate changes, so a clash takes only the line it is on. */
function changesOf(base: string[], text: string, isOurs: boolean): Sided[] {
	return diffLines(base, bareLines(text)).flatMap(({ start, end, lines }) =>
		end - start === lines.length
			? lines.map((line, n) => ({ start: start + n, end: start + n + 1, lines: [line], isOurs }))
			: [{ start, end, lines, isOurs }],
	);
}

/** Whether `next`, which starts where `last` ends, cannot simply follow it. */
function clashAtEdge(last: Sided, next: Sided): boolean {
	if (last.isOurs === next.isOurs) return false;
	const [lastInserts, nextInserts] = [last.start === last.end, next.start === next.end];
	// An insertion that the other side has made as part of a larger change would come out twice.
	const repeats = (insertion: Hunk, other: Hunk) =>
		`\n${other.lines.join("\n")}\n`.includes(`\n${insertion.lines.join("\n")}\n`);
	return (lastInserts && (nextInserts || repeats(last, next))) || (nextInserts && repeats(next, last));
}

/** Groups the changes that touch the same lines. */
function cluster(changes: Sided[]): { start: number; end: number; members: Sided[] }[] {
	const clusters: ReturnType<typeof cluster> = [];
	for (const change of changes.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
		const open = clusters.at(-1);
		const touches = (member: Sided) => member.end === change.start && clashAtEdge(member, change);
		if (open && (change.start < open.end || open.members.some(touches))) {
			open.members.push(change);
			open.end = Math.max(open.end, change.end);
		} else clusters.push({ start: change.start, end: change.end, members: [change] });
	}
	return clusters;
}

export function merge(base: string, ours: string, theirs: string): Merged {
	const lines = bareLines(base);
	const hunks: Hunk[] = [];
	const conflicts: Conflict[] = [];
	let [shift, ourShift] = [0, 0];
	for (const { start, end, members } of cluster([
		...changesOf(lines, ours, true),
		...changesOf(lines, theirs, false),
	])) {
		const side = (isOurs: boolean) => {
			const own = members.filter((member) => member.isOurs === isOurs);
			return own.length > 0 ? applyHunks(lines, own, start, end) : undefined;
		};
		const [mine, other] = [side(true), side(false)];
		if (mine && other && diffLines(mine, other).length > 0) {
			conflicts.push({ start: start + shift, ourStart: start + ourShift, ours: mine, theirs: other });
		}
		const taken = mine ?? other ?? [];
		hunks.push({ start, end, lines: taken });
		shift += taken.length - (end - start);
		if (mine) ourShift += mine.length - (end - start);
	}
	const merged = applyHunks(lines, hunks);
	const isOpenEnded = (text: string) => text !== "" && !text.endsWith("\n");
	const openEnded = isOpenEnded(isOpenEnded(ours) === isOpenEnded(base) ? theirs : ours);
	return { text: merged.join("\n") + (openEnded || merged.length === 0 ? "" : "\n"), conflicts };
}
