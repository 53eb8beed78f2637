import { execFileSync } from "node:child_process";

export const hostOf = async (nvim) => (await nvim.lua("return vim.api.nvim_get_proc_children(vim.fn.getpid())"))[0];

/** Whether a process still runs. One that has ended and is only waiting to be collected does not. */
export function runs(pid) {
	try {
		return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes("Z");
	} catch {
		return false;
	}
}
