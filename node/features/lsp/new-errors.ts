// The errors that a tool call's writes have caused.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type CallOptions, type Editor, EditorUnavailable } from "../../editor/editor.ts";
import type { Finding } from "../../editor/protocol/context.ts";
import type { Diagnosis } from "../../editor/protocol/lsp.ts";
import { buffersOf } from "../../workspace/buffers.ts";
import { realPath, statOf } from "../../workspace/disk.ts";
import { describeFinding, listed } from "../findings.ts";

/** A busy Neovim costs an edit no more than this. */
const BRIEF_MS = 500;
const MOST_ERRORS = 20;
/** Of an edit to many closed files, this many are opened to be checked. */
const MOST_FILES = 20;

interface Check {
	editor: Editor;
	wait: number;
	paths: Set<string>;
	before: Diagnosis;
}

export const within = (wait: number): CallOptions => ({ timeout: wait + BRIEF_MS });

/** The errors of `after` that `before` lacks. Lines move, so an error is known by its file and words. */
export function newErrors(before: Finding[], after: Finding[]): Finding[] {
	const grouped = (findings: Finding[]) =>
		Map.groupBy(
			findings.filter(({ severity }) => severity === "error"),
			({ path, text }) => `${path}\0${text.replace(/\bline \d+/g, "")}`,
		);
	const known = grouped(before);
	return [...grouped(after)].flatMap(([key, errors]) => {
		const old = known.get(key) ?? [];
		const isInPlace = (error: Finding) => old.some(({ lnum }) => lnum === error.lnum);
		return errors.toSorted((a, b) => +isInPlace(b) - +isInPlace(a)).slice(old.length);
	});
}

/** An edit goes ahead, and stands, whether or not Neovim has time for this. */
function unlessBusy<T>(work: Promise<T>): Promise<T | undefined> {
	return work.catch((error) => (error instanceof EditorUnavailable ? undefined : Promise.reject(error)));
}

/** Loads files out of sight, and gives those that were not loaded. */
async function borrow(editor: Editor, paths: string[]): Promise<string[]> {
	const fresh: string[] = [];
	for (const path of paths.filter(statOf).slice(0, MOST_FILES)) {
		if (await editor.change("editor.lsp.borrow", { path }, within(0))) fresh.push(path);
	}
	return fresh;
}

export class NewErrors {
	readonly #checks = new Map<string, Check>();

	/** Notes the errors that there are before a write. */
	async begin(call: string, written: string[], editor: Editor, wait: number): Promise<void> {
		const paths = (await unlessBusy(editor.read("editor.lsp.covered", { paths: written }, within(0)))) ?? [];
		if (paths.length === 0) return;
		const look = async () =>
			editor.read("editor.diagnostics.settled", { paths: await borrow(editor, paths), wait }, within(wait));
		const before = await unlessBusy(look());
		if (!before) return;
		const check = this.#checks.get(call) ?? { editor, wait, before, paths: new Set() };
		for (const path of paths) check.paths.add(path);
		this.#checks.set(call, check);
	}

	/** What the model should be told, if anything. */
	async finish(call: string, ctx: ExtensionContext): Promise<string | undefined> {
		const check = this.#checks.get(call);
		this.#checks.delete(call);
		if (!check || ctx.signal?.aborted) return undefined;
		const { editor, wait, before } = check;
		const paths = [...check.paths].filter(statOf);
		const look = async () => {
			await buffersOf(editor).follow();
			await borrow(editor, paths);
			return editor.read("editor.diagnostics.settled", { paths, wait }, within(wait));
		};
		const after = await unlessBusy(look());
		if (!after) return undefined;
		// Errors in another file are the edit's only if nobody has changed or opened that file meanwhile.
		const isTheEdits = (path: string) => check.paths.has(path) || before.ticks[path] === after.ticks[path];
		const errors = newErrors(before.findings, after.findings).filter(({ path }) => path && isTheEdits(realPath(path)));
		const lines = errors.map((error) => describeFinding(error, realPath(ctx.cwd)));
		if (lines.length === 0) return undefined;
		const isUnsure = errors.some(({ path }) => before.silent.includes(realPath(path)));
		const doubt = isUnsure ? "\nThe server had not reported on the file before, so some may be older." : "";
		return `New errors after this change:\n${listed(lines, MOST_ERRORS)}${doubt}`;
	}
}
