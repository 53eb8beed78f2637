import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

/** Milliseconds on a clock that all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export function median(values) {
	const sorted = values.toSorted((a, b) => a - b);
	return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The time of the first flush whose grid holds `marker`. */
export function visible(nvim, marker) {
	return new Promise((resolve, reject) => {
		const timer = setTimeout(() => reject(new Error(`${marker} never showed:\n${nvim.screen.text}`)), 60_000);
		nvim.screen.onFlush = () => {
			if (!nvim.screen.rows.some((row) => row.includes(marker))) return;
			clearTimeout(timer);
			resolve(now());
		};
		nvim.screen.onFlush();
	});
}

/** Asks Neovim something every 10 ms without waiting. The function returned stops that and gives the slowest answer. */
export function watchStalls(nvim) {
	const answers = [];
	const timer = setInterval(() => {
		const asked = now();
		answers.push(nvim.api.eval("1").then(() => now() - asked));
	}, 10);
	return async () => {
		clearInterval(timer);
		return Math.max(0, ...(await Promise.all(answers)));
	};
}

export async function type(nvim, keys, milliseconds) {
	for (const key of keys) {
		await nvim.keys(key);
		await delay(milliseconds / keys.length);
	}
}

/** A process and all below it. */
export function family(root) {
	const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,time="], { encoding: "utf8" }).trim().split("\n");
	const all = table.map((line) => line.trim().split(/\s+/));
	const found = all.filter(([pid]) => pid === String(root));
	for (const [pid] of found) found.push(...all.filter(([, parent]) => parent === pid));
	return found.map(([pid, , rss, time]) => ({ pid, rss: Number(rss), time }));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

export const residentMegabytes = (root) => sum(family(root).map(({ rss }) => rss)) / 1024;

/** A process may end between being listed and being read. Its time has then passed to its parent. */
function statOf(pid) {
	try {
		return readFileSync(`/proc/${pid}/stat`, "utf8");
	} catch {
		return ") ";
	}
}

/** Linux's `ps` counts only whole seconds. Its own table also has the time of children that have ended. */
export function cpuSeconds(root) {
	const ticks = (pid) => statOf(pid).split(") ")[1].split(" ").slice(11, 15).map(Number);
	const clock = (time) => time.split(":").reduce((total, part) => total * 60 + Number(part), 0);
	return sum(family(root).map(({ pid, time }) => (process.platform === "linux" ? sum(ticks(pid)) / 100 : clock(time))));
}
