import { hasCode } from "./errors.ts";

/** Whether a process exists. A negative id asks about a process group. */
export function isAlive(pid: number): boolean {
	try {
		process.kill(pid, 0);
		return true;
	} catch (error) {
		return !hasCode(error, "ESRCH");
	}
}
