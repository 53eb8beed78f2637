// A project's git object store, outside the project.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { git, objectsIn } from "../../core/git.ts";
import { type Content, statOf } from "../disk.ts";
import type { Change, Version } from "./records.ts";

/** Lays out the least that git takes for a repository. */
export function makeGitDir(folder: string): void {
	// It holds copies of private files.
	for (const name of ["objects", "refs"]) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
	if (!statOf(join(folder, "HEAD"))) writeFileSync(join(folder, "HEAD"), "ref: refs/heads/none\n");
}

/** Keeps the user's git configuration from our repositories. */
export const ISOLATED = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

const headerOf = (bytes: Buffer) => `blob ${bytes.length}\0`;

/** Git's name for these bytes. */
export function idOf(bytes: Buffer): string {
	return createHash("sha1").update(headerOf(bytes)).update(bytes).digest("hex");
}

export class Store {
	readonly folder: string;

	constructor(folder: string) {
		this.folder = folder;
	}

	/** Stores both sides of a change. */
	describe(path: string, before: Content | undefined, after: Content | undefined, time = Date.now()): Change {
		return { path, before: before && this.put(before), after: after && this.put(after), time };
	}

	/** Stores many files' bytes in one pack, far faster than `put` or `git add` would. `idOf` names them. */
	async pack(blobs: Buffer[]): Promise<void> {
		const stream = blobs.flatMap((bytes) => [Buffer.from(`blob\ndata ${bytes.length}\n`), bytes]);
		await this.git(["-c", "core.compression=1", "fast-import", "--quiet", "--depth=0"], Buffer.concat(stream));
	}

	/** Stores content as a loose object. An edit waits for this, so it starts no process. */
	put({ bytes, mode }: Content): Version {
		const oid = idOf(bytes);
		const path = join(this.folder, "objects", oid.slice(0, 2), oid.slice(2));
		// Pruning spares what is recent.
		if (statOf(path)) utimesSync(path, new Date(), new Date());
		else {
			const temporary = join(dirname(path), `tmp_${randomUUID()}`);
			mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
			writeFileSync(temporary, deflateSync(Buffer.concat([Buffer.from(headerOf(bytes)), bytes]), { level: 1 }));
			renameSync(temporary, path);
		}
		return { oid, mode };
	}

	/** Reads versions in one go, and gives the way to look each one up. */
	async load(versions: (Version | undefined)[]): Promise<(version?: Version) => Content | undefined> {
		const oids = [...new Set(versions.flatMap((version) => version?.oid ?? []))];
		const output = oids.length > 0 ? await this.git(["cat-file", "--batch"], `${oids.join("\n")}\n`) : Buffer.alloc(0);
		const objects = objectsIn(output);
		if (objects.includes(undefined))
			throw new Error(`The journal in ${this.folder} has lost a file's earlier version.`);
		const blobs = new Map(oids.map((oid, index) => [oid, objects[index]]));
		return (version) => version && { bytes: blobs.get(version.oid) as Buffer, mode: version.mode };
	}

	git(args: string[], input?: string | Buffer): Promise<Buffer> {
		makeGitDir(this.folder);
		return git(args, { cwd: this.folder, input, env: { ...ISOLATED, GIT_DIR: this.folder } });
	}
}
