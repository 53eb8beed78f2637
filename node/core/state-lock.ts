// The lock of Pi's WebUI, which shares a file with us, used for every state file. Each contender keeps a record in the
// lock folder. A record dies with its process, so a killed writer holds nobody up and a slow one is never overtaken.
import { randomBytes } from "node:crypto";
import {
	existsSync,
	mkdirSync,
	readdirSync,
	readFileSync,
	renameSync,
	rmdirSync,
	rmSync,
	statSync,
	writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { hasCode } from "./errors.ts";
import { displayPath } from "./paths.ts";
import { isAlive } from "./processes.ts";

interface Claim {
	pid: number;
	/** Where that id means something. The WebUI leaves it out. */
	host?: string;
	token: string;
	state: "pending" | "active";
}

const RETRY_MS = 25;
/** A record that does not parse may be half written, until it is this old. */
const TORN_MS = 1000;
/** The record of another machine or container, whose processes we cannot see, counts until it is this old. */
const FOREIGN_MS = 60_000;
/** A record means nothing after a crash, so it is not flushed, which on a busy disk would stop the process. */
const PRIVATE = { flag: "wx", mode: 0o600 };

function parseClaim(text: string): Claim | undefined {
	try {
		const claim = JSON.parse(text);
		const named = Number.isSafeInteger(claim.pid) && claim.pid > 0 && typeof claim.token === "string" && claim.token;
		return named && (claim.state === "pending" || claim.state === "active") ? claim : undefined;
	} catch {
		return undefined;
	}
}

/** The living contenders, in their order. Clears away the dead. */
function contenders(folder: string): Claim[] {
	const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
	return names.sort().flatMap((name) => {
		const path = join(folder, name);
		try {
			const claim = parseClaim(readFileSync(path, "utf8"));
			const age = Date.now() - statSync(path).mtimeMs;
			const isForeign = claim?.host !== undefined && claim.host !== hostname();
			if (claim && (isForeign ? age < FOREIGN_MS : isAlive(claim.pid))) return [claim];
			if (claim || age >= TORN_MS) rmSync(path, { force: true });
		} catch (error) {
			if (!hasCode(error, "ENOENT")) throw error;
		}
		return [];
	});
}

export async function withLock<R>(
	folder: string,
	{ timeout, name }: { timeout: number; name: string },
	work: () => Promise<R>,
): Promise<R> {
	const createdAt = Date.now();
	const token = `${process.pid}-${createdAt}-${randomBytes(8).toString("hex")}`;
	const record = join(folder, `${token}.json`);
	const textOf = (state: Claim["state"]) =>
		`${JSON.stringify({ pid: process.pid, host: hostname(), token, state, createdAt })}\n`;

	function enter(): boolean {
		try {
			// With `recursive`, Node would report a read-only disk as ENOENT.
			if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
			writeFileSync(record, textOf("pending"), PRIVATE);
			return true;
		} catch (error) {
			// Someone has just made or removed the folder, or another program's lock is a file of that name.
			if (hasCode(error, "ENOENT", "EEXIST", "ENOTDIR")) return false;
			throw error;
		}
	}

	function become(state: Claim["state"]): void {
		const temporary = `${record}.${process.pid}.${randomBytes(4).toString("hex")}.tmp`;
		try {
			writeFileSync(temporary, textOf(state), PRIVATE);
			renameSync(temporary, record);
		} finally {
			rmSync(temporary, { force: true });
		}
	}

	function take(): boolean {
		const waiting = contenders(folder);
		if (waiting[0]?.token !== token || waiting.some((claim) => claim.state === "active")) return false;
		become("active");
		if (contenders(folder).every((claim) => claim.state === "pending" || claim.token === token)) return true;
		// Two saw the way clear at once. Stepping back keeps them from waiting on each other.
		become("pending");
		return false;
	}

	async function until(done: () => boolean): Promise<void> {
		while (!done()) {
			if (Date.now() - createdAt >= timeout)
				throw new Error(`Timed out waiting for the ${name} ${displayPath(folder)}`);
			await delay(RETRY_MS);
		}
	}

	try {
		await until(enter);
		await until(take);
		return await work();
	} finally {
		if (existsSync(record)) rmSync(record);
		try {
			rmdirSync(folder);
		} catch {
			// Others are waiting in it, or it has gone already.
		}
	}
}
