// Takes back a revert, which may have removed what another program wrote during one of the agent's commands.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { sameContent } from "../../../workspace/disk.ts";
import { type Trail, trailsOf, withoutUndone } from "../../../workspace/journal/trail.ts";
import { type Files, type PendingFile, pending, revertEach } from "../../../workspace/pending.ts";

export interface Undone {
	restored: string[];
	/** The files that could not get all of their text back, each with a copy of what it held before the revert. */
	copies: { path: string; copy: string }[];
}

/** Whether what has happened to a file since leaves room for all that the revert removed. */
function hasRoom(trail: Trail, now: PendingFile | undefined): boolean {
	if (!now || now.overwritten.length > 0) return false;
	return now.kind !== "unchanged" || sameContent(now.actual, trail.without);
}

function copyOut(path: string, bytes: Buffer): string {
	const copy = join(mkdtempSync(join(tmpdir(), "pinion-reverted-")), basename(path));
	writeFileSync(copy, bytes);
	return copy;
}

/** Undoes the latest revert that stands, if there is one. */
export async function undoRevert(files: Files): Promise<Undone | undefined> {
	const { journal, workspace } = files;
	const records = withoutUndone(journal.records());
	const reverts = records.filter((record) => record.kind === "revert");
	const batch = reverts.findLast((record) => record.batch)?.batch;
	if (!batch) return undefined;
	const changes = reverts.flatMap((record) => (record.batch === batch ? record.changes : []));
	const formats = records.filter(({ kind }) => kind === "format");
	const trails = await trailsOf([{ kind: "agent", turn: "", changes }, ...formats], journal.project.store);
	const now = new Map((await pending(trails, workspace)).map((change) => [change.path, change]));
	const wanted = [...now.values()].filter(({ kind }) => kind !== "unchanged");
	const failed = new Map(await revertEach(files, wanted, { kind: "revert", undoes: batch }));
	const copies = trails
		.filter((trail) => failed.has(trail.path) || !hasRoom(trail, now.get(trail.path)))
		.flatMap(({ path, without }) => (without ? { path, copy: copyOut(path, without.bytes) } : []));
	journal.append({ kind: "undone", batch, changes: [] });
	return { restored: wanted.map(({ path }) => path).filter((path) => !failed.has(path)), copies };
}
