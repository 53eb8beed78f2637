// One session's way to the maps of its folder and of its subagents' folders.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { IndexLost } from "../../core/database.ts";
import type { Held } from "../../core/lifetimes.ts";
import { displayPath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import { type Buffers, buffersOf } from "../../workspace/buffers.ts";
import { realPath } from "../../workspace/disk.ts";
import type { Kit } from "../kit.ts";
import { fileApi, findAll, hitRow, print, type Row } from "./answers.ts";
import { type CodeMap, holdMap } from "./map/code-map.ts";
import { indexPath, stampOf } from "./map/store.ts";
import type { Progress } from "./map/update.ts";
import { repoMap } from "./overview.ts";
import { rank } from "./rank.ts";
import { scopeOf, toolPath } from "./scope.ts";

export interface Answer {
	root: string;
	rows: Row[];
	text: string;
}

/** How long a question waits for a build, before it is answered from the files that have been read. */
const PATIENCE_MS = 30_000;
const MOST_QUERY_CHARACTERS = 2000;

const percent = ({ done, total }: Progress) => `${Math.floor((100 * done) / total)}%`;

function refuseLong(what: string, text: string): void {
	if (text.length > MOST_QUERY_CHARACTERS) throw new Error(`The ${what} is over ${MOST_QUERY_CHARACTERS} characters.`);
}

export class TrailSession {
	/** The map of the session's own folder, once it is held. */
	own?: CodeMap;
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;
	readonly #holds = new Map<string, Promise<Held<CodeMap>>>();
	readonly #maps = new Set<CodeMap>();
	#followed?: Buffers;
	#isClosed = false;

	constructor(kit: Kit, ctx: ExtensionContext) {
		this.#kit = kit;
		this.#ctx = ctx;
	}

	async map(cwd: string): Promise<CodeMap> {
		if (this.#isClosed) throw new Error("The session has ended.");
		const isOwn = cwd === this.#ctx.cwd;
		const held = this.#holds.get(cwd) ?? holdMap(cwd);
		this.#holds.set(cwd, held);
		const { value: map } = await held;
		if (this.#isClosed) throw new Error("The session has ended.");
		if (!this.#maps.has(map)) map.on("progress", this.#onProgress).touch();
		this.#maps.add(map);
		if (isOwn) this.own = map;
		this.#followSaves();
		return map;
	}

	/** Notes that a file has changed or, with none, that any may have. */
	readonly touch = (path?: string): void => {
		for (const map of this.#maps) map.touch(path);
	};

	/** Reads what a tool has changed while the model thinks, where that is cheap, so that no question waits for it. */
	toolWrote(cwd: string, path?: string): void {
		this.touch(path && realPath(toolPath(path, cwd)));
		// A failure is reported by the next question.
		for (const map of this.#maps) if (map.watchedFolders > 0) map.sync().catch(() => {});
	}

	/** Runs after a prompt has left. */
	async warmUp(cwd: string): Promise<void> {
		const map = await this.map(cwd);
		// macOS may drop news under load, and Node does not tell.
		if (process.platform === "darwin") map.distrust();
		await map.sync();
	}

	findCode(ctx: ExtensionContext, query: string, limit: number, path?: string): Promise<Answer> {
		if (!/[\p{L}\p{N}]/u.test(query)) throw new Error("The query has no word to search for.");
		refuseLong("query", query);
		return this.#answer(ctx, async (map) => {
			const scope = scopeOf(map, path, ctx.cwd);
			const search = () => map.read((store) => rank(store, query, limit, scope));
			const hits = search();
			// Some other program may have changed a file since we last looked.
			const isStale = map.read((store) => hits.some((hit) => store.stamp(hit.path) !== stampOf(map.root, hit.path)));
			if (isStale && !map.progress) await this.#sweep(map);
			const rows = (isStale ? search() : hits).map(hitRow);
			return rows.length > 0 ? rows : ["Nothing in the map matches. Try other words, or search the text."];
		});
	}

	findAll(ctx: ExtensionContext, text: string, fixed?: boolean, path?: string): Promise<Answer> {
		if (!text || /[\0\n]/.test(text)) throw new Error("The pattern must be one line, and not empty.");
		refuseLong("pattern", text);
		return this.#answer(ctx, (map) => findAll(map, { text, fixed }, scopeOf(map, path, ctx.cwd)));
	}

	fileApi(ctx: ExtensionContext, path: string): Promise<Answer> {
		return this.#answer(ctx, async (map) => {
			const file = scopeOf(map, path, ctx.cwd);
			const stamp = stampOf(map.root, file);
			if (!stamp) throw new Error(`${path || "."} is a folder. Name a file.`);
			if (!map.progress && stamp !== map.read((store) => store.stamp(file))) await this.#sweep(map);
			return map.read((store) => fileApi(store, file));
		});
	}

	async traceCalls(ctx: ExtensionContext, symbol: string, direction: "in" | "out", depth: number): Promise<Answer> {
		refuseLong("symbol", symbol);
		const { traceCalls } = await import("./graph/traces.ts");
		return this.#answer(ctx, (map) =>
			map.read((store) => traceCalls(map.root, store, symbol.trim(), direction, depth)),
		);
	}

	repoMap(ctx: ExtensionContext, mostFolders: number): Promise<Answer> {
		return this.#answer(ctx, (map) => {
			const show = (folder: string) => displayPath(join(map.root, folder), realPath(ctx.cwd));
			return map.read((store) => repoMap(store, mostFolders, show));
		});
	}

	async blastRadius(ctx: ExtensionContext, depth: number): Promise<Answer> {
		const [{ changesIn }, { blastRadius }] = await Promise.all([
			import("./graph/changes.ts"),
			import("./graph/traces.ts"),
		]);
		this.touch();
		return this.#answer(ctx, async (map) => {
			const indexed = new Set(map.read((store) => store.paths()));
			const changes = await changesIn(map.root, (path) => indexed.has(path));
			return map.read((store) => blastRadius(map.root, store, changes, depth));
		});
	}

	async refresh(ctx: ExtensionContext): Promise<Answer> {
		(await this.map(ctx.cwd)).rebuild();
		const count = (map: CodeMap) => map.read((store) => store.count());
		return this.#answer(ctx, (map) => [`The map has ${countOf(count(map), "file")}.`]);
	}

	status(): string {
		const { progress, failure, watchedFolders } = this.own ?? {};
		const files = this.own?.peek((store) => store.count());
		if (progress) return `indexing, ${percent(progress)}`;
		if (failure || files === undefined) return failure ?? "no source files indexed";
		return countOf(files, "file") + (watchedFolders ? `, ${countOf(watchedFolders, "folder")} watched` : "");
	}

	async close(): Promise<void> {
		this.#isClosed = true;
		this.#followed?.off("saved", this.touch);
		for (const map of this.#maps) map.off("progress", this.#onProgress);
		for (const held of await Promise.allSettled(this.#holds.values()))
			if (held.status === "fulfilled") await held.value.release();
	}

	#sweep(map: CodeMap): Promise<void> {
		map.distrust();
		return map.sync();
	}

	async #answer(ctx: ExtensionContext, ask: (map: CodeMap) => Row[] | Promise<Row[]>): Promise<Answer> {
		const map = await this.map(ctx.cwd);
		const attempt = async (): Promise<Row[]> => {
			const done = new AbortController();
			const signal = AbortSignal.any([done.signal, ctx.signal ?? done.signal]);
			const isLate = await Promise.race([map.sync(), delay(PATIENCE_MS, true, { signal })]).finally(() => done.abort());
			if (!existsSync(indexPath(map.root))) return ["The project has no source files to map."];
			return [...(await ask(map)), ...(isLate ? ["[The map is still being built, so this may be incomplete.]"] : [])];
		};
		const rows = await attempt().catch((error) => (error instanceof IndexLost ? attempt() : Promise.reject(error)));
		return { root: map.root, rows, text: print(rows, map.root, realPath(ctx.cwd)) };
	}

	readonly #onProgress = (progress: Progress | undefined): void => {
		this.#ctx.ui.setStatus("trail", progress && `indexing ${percent(progress)}`);
	};

	/** The editor can come, go and be replaced. */
	#followSaves(): void {
		const editor = this.#kit.editor();
		const buffers = editor && buffersOf(editor);
		if (buffers === this.#followed) return;
		this.#followed?.off("saved", this.touch);
		this.#followed = buffers?.on("saved", this.touch);
	}
}
