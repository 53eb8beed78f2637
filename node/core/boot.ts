import { uptime } from "node:os";
import { isAlive } from "./processes.ts";

/** Whether the process that began something at `time` is still there. After a reboot its id may be another's. */
export function isAliveSince(pid: number | undefined, time = 0): boolean {
	return pid !== undefined && time > Date.now() - uptime() * 1000 && isAlive(pid);
}
