import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { isAlive } from "../core/processes.ts";

/** How often groups that outlived their leader are checked, so that a reused id is never signalled. */
const RECHECK_MS = 2000;

// It keeps the latest line of process groups, and acts when its input ends, which is when we do, however we end.
const WATCHER = `
while read -r line; do groups=$line; done
rmdir -- "$1" 2>/dev/null || { rm -f -- "$1"/*.sock; rmdir -- "$1"; }
for group in $groups; do kill -s TERM -- "-$group"; done 2>/dev/null
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done 2>/dev/null`;

/**
 * Ends all that this process starts, and removes its socket's folder, even if it is killed outright. Pi gives each shell
 * command a process group of its own, which nothing else would end. Other children share our group.
 */
export function reapChildren(socketFolder: string): void {
	const watcher = spawn("/bin/sh", ["-c", WATCHER, "pinion-reaper", socketFolder], {
		cwd: "/",
		detached: true,
		stdio: ["pipe", "ignore", "ignore"],
	});
	watcher.stdin.on("error", () => {});
	const groups = new Set([process.pid]);
	const report = () => watcher.stdin.write(`${[...groups].join(" ")}\n`);
	const forgetWhenEmpty = (group: number): void => {
		if (isAlive(-group)) setTimeout(forgetWhenEmpty, RECHECK_MS, group).unref();
		else if (groups.delete(group)) report();
	};
	report();
	subscribe("child_process", (message) => {
		const child = (message as { process: ChildProcess }).process;
		child.once("spawn", () => {
			// A child whose output nobody reads, such as the browser for a sign-in, is meant to outlive us.
			const group = child.pid;
			if (!group || !child.stdout || !isAlive(-group)) return;
			groups.add(group);
			report();
			child.once("exit", () => forgetWhenEmpty(group));
		});
	});
}
