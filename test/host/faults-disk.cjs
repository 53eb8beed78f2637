// Loaded into the host by the fault run. It notes every process, and breaks writes as `$FAULTS/plan` says.
const { subscribe } = require("node:diagnostics_channel");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const { writeFileSync } = fs;
const { writeFile } = fs.promises;
const PLAN = `${process.env.FAULTS}/plan`;
const REASONS = { ENOSPC: "no space left on device", EROFS: "read-only file system" };

const note = (pid) => writeFileSync(`${process.env.FAULTS}/pids`, `${pid}\n`, { flag: "a" });
note(process.pid);
subscribe("child_process", ({ process: child }) => child.once("spawn", () => note(child.pid)));

/** Writes only a share of the bytes and then fails or dies, if the plan names this file. */
function strike(path, data, options) {
	if (typeof path !== "string" || !fs.existsSync(PLAN)) return;
	const { files, share, code } = JSON.parse(fs.readFileSync(PLAN, "utf8"));
	if (!new RegExp(files).test(path)) return;
	const bytes = Buffer.from(data);
	// A full disk still takes what fits in a file's present blocks.
	if (code === "ENOSPC" && options?.flag === "r+" && bytes.length <= fs.statSync(path).size) return;
	if (code !== "EROFS") writeFileSync(path, bytes.subarray(0, Math.floor(bytes.length * share)), options);
	if (code) throw Object.assign(new Error(`${code}: ${REASONS[code]}, write`), { code });
	fs.rmSync(PLAN);
	process.kill(process.pid, "SIGKILL");
}

fs.writeFileSync = (...args) => {
	strike(...args);
	return writeFileSync(...args);
};
fs.promises.writeFile = async (...args) => {
	strike(...args);
	return writeFile(...args);
};
syncBuiltinESMExports();
