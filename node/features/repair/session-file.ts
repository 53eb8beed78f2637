// A session file that is being mended. Every line that needs no change keeps its bytes, readable or not.
import {
	CURRENT_SESSION_VERSION,
	type FileEntry,
	type SessionEntry,
	type SessionHeader,
} from "@earendil-works/pi-coding-agent";
import { POSITION } from "../../core/branches.ts";
import { linesOf, parseLine } from "../../core/session-lines.ts";
import { type Mend, newId, pairCalls } from "./pairing.ts";

/** Takes the place of an entry that is lost, so that what came before it stays in the conversation. */
const GAP = "pinion-gap";
const BYTE_ORDER_MARK = Buffer.from("\uFEFF");
const LINKS = /"id":"([^"]+)","parentId":(?:null|"([^"]+)")/;

interface Line {
	/** Absent once the entry has changed. */
	bytes?: Buffer;
	entry?: FileEntry;
	/** New entries that go after this line. */
	added?: SessionEntry[];
}

function marker(customType: string, id: string, parentId: string | null): SessionEntry {
	return { type: "custom", customType, data: {}, id, parentId, timestamp: new Date().toISOString() };
}

export class SessionFile {
	/** The numbers of the lines that hold no entry. */
	readonly skipped: number[] = [];
	/** What kept Pi from reading the rest, and was put right, in words. */
	readonly fixes = new Set<string>();
	/** Pi rewrites a file of an old format as it opens it, without the lines that it could not read. */
	readonly isOld: boolean;
	readonly #lines: Line[] = [];
	/** Where each entry is. Of two with one id, Pi takes the later. */
	readonly #places = new Map<string, Line & { entry: SessionEntry }>();
	#leaf: string | undefined;

	/** `standIn` is for a file that has lost its header. */
	constructor(bytes: Buffer, standIn: Pick<SessionHeader, "id" | "cwd">) {
		const hasMark = bytes.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
		if (hasMark) this.fixes.add("removed a byte order mark");
		const lines = [...linesOf(hasMark ? bytes.subarray(BYTE_ORDER_MARK.length) : bytes)];
		const parsed = lines.map(parseLine);
		const first = parsed.find((entry) => typeof entry === "object");
		const header = first?.type === "session" && typeof first.id === "string" ? first : undefined;
		this.isOld = header !== undefined && (header.version ?? 1) < CURRENT_SESSION_VERSION;
		for (const [index, line] of lines.entries()) this.#read(line, parsed[index] ?? "not JSON", index + 1);
		// Without a header or one message, this is some other kind of file.
		if (!header && ![...this.#places.values()].some(({ entry }) => entry.type === "message")) {
			this.fixes.clear();
			return;
		}
		if (!header) {
			const timestamp = first?.timestamp ?? new Date().toISOString();
			this.#lines.unshift({ entry: { type: "session", version: CURRENT_SESSION_VERSION, timestamp, ...standIn } });
			this.fixes.add("replaced the lost header");
		}
		this.#connect();
	}

	/** Pairs the calls and results of the branch that ends in `leaf`, and makes that the branch that Pi opens. */
	pair(leaf: string | null): Mend[] {
		if (leaf && this.#places.has(leaf)) this.#leaf = leaf;
		const before: SessionEntry[] = [];
		for (let at = this.#places.get(this.#leaf ?? ""); at; at = this.#places.get(at.entry.parentId ?? "")) {
			before.push(at.entry);
		}
		const { path, mends } = pairCalls(before.reverse());
		let line: Line | undefined;
		for (const [index, entry] of path.entries()) {
			const parentId = path[index - 1]?.id ?? null;
			if (this.#places.get(entry.id)?.entry === entry) {
				line = this.#places.get(entry.id);
				this.#reparent(entry, parentId);
			} else if (line) {
				line.added = [...(line.added ?? []), { ...entry, parentId }];
			}
		}
		this.#leaf = path.at(-1)?.id;
		return mends;
	}

	toBytes(): Buffer {
		const lines = this.#lines.flatMap((line): Line[] => [line, ...(line.added ?? []).map((entry) => ({ entry }))]);
		const last = lines.findLast(({ entry }) => entry && entry.type !== "session")?.entry;
		if (last && last.id !== this.#leaf) lines.push({ entry: marker(POSITION, newId(), this.#leaf ?? null) });
		const end = Buffer.from("\n");
		return Buffer.concat(lines.flatMap(({ bytes, entry }) => [bytes ?? Buffer.from(JSON.stringify(entry)), end]));
	}

	#read(bytes: Buffer, entry: ReturnType<typeof parseLine>, number: number): void {
		if (entry === "not JSON") {
			if (bytes.toString().trim()) this.skipped.push(number);
			this.#lines.push({ bytes });
		} else if (entry === "no entry" || (typeof entry.id !== "string" && !this.isOld)) {
			this.skipped.push(number);
			this.#lines.push({ bytes: Buffer.concat([Buffer.from("# "), bytes]) });
			this.fixes.add("put # before each line that is JSON but no entry");
		} else if (entry.type === "session" || !entry.id) {
			this.#lines.push({ bytes, entry });
		} else {
			this.#add({ bytes, entry });
			this.#leaf = entry.id;
		}
	}

	#add(line: Line & { entry: SessionEntry }): void {
		this.#lines.push(line);
		this.#places.set(line.entry.id, line);
	}

	#reparent(entry: SessionEntry, parentId: string | null): void {
		const line = this.#places.get(entry.id);
		if (!line || (entry.parentId ?? null) === parentId) return;
		entry.parentId = parentId;
		line.bytes = undefined;
	}

	/** The parent of each lost entry whose line still names it. */
	#lostParents(): Map<string, string | null> {
		const links = this.#lines.map(({ bytes, entry }) => (entry ? null : LINKS.exec(String(bytes))));
		return new Map(links.flatMap((link) => (link?.[1] ? [[link[1], link[2] ?? null]] : [])));
	}

	/** Gives every entry a way to a root. Where the file does not say which, it is by the entry before. */
	#connect(): void {
		const lostParents = this.#lostParents();
		const rooted = new Set<string>();
		let previous: string | null = null;
		for (const { entry: start } of [...this.#places.values()]) {
			const walked = new Set<string>();
			for (let entry: SessionEntry | undefined = start; entry && !rooted.has(entry.id); ) {
				if (walked.has(entry.id)) {
					this.#reparent(entry, previous);
					this.fixes.add("ended a cycle of parents");
					break;
				}
				walked.add(entry.id);
				const parentId: string | null = entry.parentId;
				if (parentId && !this.#places.has(parentId)) {
					const named = lostParents.get(parentId);
					const isSound = named === null || (named !== undefined && rooted.has(named));
					this.#add({ entry: marker(GAP, parentId, isSound ? named : previous) });
					this.fixes.add("joined the conversation where an entry is lost");
				}
				entry = parentId ? this.#places.get(parentId)?.entry : undefined;
			}
			for (const id of walked) rooted.add(id);
			previous = start.id;
		}
	}
}
