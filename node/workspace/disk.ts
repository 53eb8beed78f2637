// Files on disk. All of it is synchronous, so that nothing else in the process can come between a check and its write.
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasCode } from "../core/errors.ts";

/** A regular file, or a symbolic link with its target as the bytes. `mode` is as in `stat`. */
export interface Content {
	bytes: Buffer;
	mode: number;
}

/** The largest file that the write path takes. Its twin is in lua/pinion/editor/tracked.lua. */
export const MAX_FILE_MB = 32;
export const NEW_FILE_MODE = 0o100666;
const NO_ROOM = ["ENOSPC", "EDQUOT", "EFBIG"];

export const isLink = ({ mode }: { mode: number }): boolean => (mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK;

/** Whether two modes agree in what git tracks: being a link, and being executable. */
export function sameMode(a: { mode: number }, b: { mode: number }): boolean {
	return isLink(a) || isLink(b) ? isLink(a) === isLink(b) : (a.mode & 0o100) === (b.mode & 0o100);
}

export function sameContent(a: Content | undefined, b: Content | undefined): boolean {
	return a && b ? sameMode(a, b) && a.bytes.equals(b.bytes) : a === b;
}

/** `lstat`, or nothing when there is no such file. */
export function statOf(path: string): fs.Stats | undefined {
	try {
		return fs.lstatSync(path, { throwIfNoEntry: false });
	} catch (error) {
		if (hasCode(error, "ENOTDIR")) return undefined;
		throw error;
	}
}

/** The one name of a file, which need not exist yet: every link on the way is followed. */
export function realPath(path: string): string {
	try {
		return fs.realpathSync.native(path);
	} catch (error) {
		if (!hasCode(error, "ENOENT")) throw error;
		const folder = realPath(dirname(path));
		const isDangling = statOf(path)?.isSymbolicLink();
		return isDangling ? realPath(resolve(folder, fs.readlinkSync(path))) : join(folder, basename(path));
	}
}

const fits = (stat: fs.Stats) => stat.isSymbolicLink() || (stat.isFile() && stat.size <= MAX_FILE_MB * 2 ** 20);

/** Whether the write path takes what is at `path`: nothing, a link, or a regular file within the limit. */
export function isEditable(path: string): boolean {
	const stat = statOf(path);
	return !stat || fits(stat);
}

export function readContent(path: string): Content | undefined {
	const stat = statOf(path);
	if (!stat) return undefined;
	if (stat.isSymbolicLink()) return { bytes: fs.readlinkSync(path, "buffer"), mode: stat.mode };
	if (!fits(stat)) throw new Error(`${path} is not a regular file of at most ${MAX_FILE_MB} MB.`);
	return { bytes: fs.readFileSync(path), mode: stat.mode };
}

/** Writes in place, which keeps hard links, owner and attributes. The old bytes are put back if the disk fills up. */
function overwrite(path: string, before: Buffer, after: Buffer): void {
	const put = (bytes: Buffer) => {
		fs.writeFileSync(path, bytes, { flag: "r+" });
		fs.truncateSync(path, bytes.length);
	};
	try {
		put(after);
	} catch (error) {
		if (hasCode(error, ...NO_ROOM)) put(before);
		throw error;
	}
}

/** Makes a file, and leaves no part of it if the disk fills up. */
function create(path: string, { bytes, mode }: Content): void {
	try {
		fs.writeFileSync(path, bytes, { flag: "wx", mode: mode & 0o777 });
	} catch (error) {
		if (hasCode(error, ...NO_ROOM)) fs.rmSync(path, { force: true });
		throw error;
	}
}

/** Turns the file at `path`, which holds `before`, into `after`. Either may be absent. */
export function writeContent(path: string, before: Content | undefined, after: Content | undefined): void {
	if (before && after && !isLink(before) && !isLink(after)) {
		if (!before.bytes.equals(after.bytes)) overwrite(path, before.bytes, after.bytes);
		// Whoever may read it may run it, or nobody may.
		const runnable = after.mode & 0o100 ? (before.mode & 0o444) >> 2 : 0;
		if (!sameMode(before, after)) fs.chmodSync(path, (before.mode & 0o7666) | runnable);
		return;
	}
	if (before) fs.unlinkSync(path);
	if (!after) return;
	fs.mkdirSync(dirname(path), { recursive: true });
	if (isLink(after)) fs.symlinkSync(after.bytes, path);
	else create(path, after);
}
