// What the set-up scripts share. They run before anything is installed, so they use only what Node 20 has.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, existsSync, mkdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");

/** A failure whose message tells the user what to do. */
export class SetupError extends Error {}

/** Runs a script's body, and ends with the status that it returns. @param {() => Promise<number | undefined>} body */
export async function main(body) {
	try {
		process.exitCode = await body();
	} catch (error) {
		const expected = error instanceof SetupError || (error instanceof Error && "syscall" in error);
		console.error(expected ? error.message : error);
		process.exitCode = 1;
	}
}

/** Every program of this name on PATH, in order. @param {string} name */
export function findPrograms(name) {
	const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
	return [...new Set(folders.map((folder) => resolve(folder, name)))].filter((path) => {
		try {
			accessSync(path, constants.X_OK);
			return statSync(path).isFile();
		} catch {
			return false;
		}
	});
}

/** This process's environment, with these programs first on PATH. @param {string[]} programs */
export function envWith(...programs) {
	return { ...process.env, PATH: [...new Set(programs.map(dirname)), process.env.PATH].join(delimiter) };
}

/**
 * Runs one slow step, saying what it is and that it is still going. Its output is shown only if it fails.
 * @param {{ doing: string, advice: string, cwd?: string, env?: NodeJS.ProcessEnv }} about
 * @param {string} program
 * @param {string[]} args
 */
export async function step({ doing, advice, cwd, env }, program, args) {
	console.log(`${doing}…`);
	const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
	let output = "";
	for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
	const started = Date.now();
	const ticker = setInterval(() => console.log(`${doing}… ${Math.round((Date.now() - started) / 1000)} s`), 10_000);
	const [status] = await once(child, "close").finally(() => clearInterval(ticker));
	if (status !== 0)
		throw new SetupError(`${doing} failed. ${advice}\n\n${output.trim().split("\n").slice(-15).join("\n")}`);
}

/** @param {number} pid */
export function isRunning(pid) {
	try {
		return process.kill(pid, 0);
	} catch {
		return false;
	}
}

/** One level at a time, since Node's recursive mkdir says "no such file" of a read-only disk. @param {string} folder */
function makeFolder(folder) {
	if (existsSync(folder)) return;
	makeFolder(dirname(folder));
	accessSync(dirname(folder), constants.W_OK);
	mkdirSync(folder, { recursive: true });
}

/**
 * Does `work` while no other process holds the lock. The lock is a link to its holder's id, so it ends with it.
 * @template T
 * @param {string} lock
 * @param {() => Promise<T>} work
 */
export async function withLock(lock, work) {
	makeFolder(dirname(lock));
	for (let tries = 0; !takeLock(lock); tries++) {
		if (tries === 5) console.log(`Waiting for another installation, which holds ${lock}…`);
		await sleep(100);
	}
	try {
		return await work();
	} finally {
		rmSync(lock, { force: true });
	}
}

/** @param {string} lock */
function takeLock(lock) {
	try {
		symlinkSync(String(process.pid), lock);
		return true;
	} catch (error) {
		if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EEXIST") throw error;
	}
	try {
		const holder = Number(readlinkSync(lock));
		if (holder === process.pid || !isRunning(holder)) rmSync(lock);
	} catch {
		// Its holder has just given it up.
	}
	return false;
}
