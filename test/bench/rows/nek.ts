import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT } from "../../support/sandbox.ts";
import { now } from "../measure.ts";

const RG = createRequire(import.meta.url).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
const NEK = join(ROOT, "dist/nek.cjs");
/** A process is over so soon that each figure is itself a median. */
const REPEATS = 7;

const source = (functions) =>
	Array.from({ length: functions }, (_, n) => `function f${n}() {\n\treturn ${n};\n}\n`).join("");
const HUNK = " function f20() {\n-\treturn 20;\n+\treturn -1;\n }\n";
const DIFF = `--- a/short.ts\n+++ b/short.ts\n@@ -61,3 +61,3 @@\n${HUNK}`;
const ENVELOPE = `*** Begin Patch\n*** Update File: short.ts\n${HUNK}*** End Patch\n`;

/** For each figure: nek's arguments, the program that does the same work, and their inputs. */
const WORK = {
	read: { args: ["read", "short.ts"], peer: ["cat", "short.ts"] },
	"read, map": { args: ["read", "long.ts"], peer: ["cat", "long.ts"] },
	"grep --files": { args: ["grep", "f20", "--files"], peer: [RG, "-l", "f20", "."] },
	"grep, labels": { args: ["grep", "f20"], peer: [RG, "-n", "f20", "."] },
	patch: { args: ["patch"], peer: ["git", "apply"], input: DIFF, peerInput: DIFF },
	"patch, syntax": { args: ["patch"], peer: ["git", "apply"], input: ENVELOPE, peerInput: DIFF },
};

/** The commands whose times add up to a figure, each with its input. */
const ours = ({ args, input }) => [[[process.execPath, NEK, ...args], input]];
const baseline = ({ peer, peerInput }) => [[[process.execPath, "-e", "0"]], [peer, peerInput]];

function time(box, commands) {
	box.write("short.ts", source(50));
	const start = now();
	for (const [[program, ...args], input] of commands) {
		const { status, stderr } = spawnSync(program, args, { cwd: box.project, env: box.env, input });
		if (status !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
	}
	return now() - start;
}

export const nek = [20, 50_000].map((files) => ({
	rows: [12],
	title: `ms for nek among ${files.toLocaleString("en")} files, beside Node's start plus ripgrep, cat or git apply`,
	subjects: ["pinion", "ripgrep"],
	runs: 3,
	async measure({ box }, subject) {
		const commandsOf = subject.program ? baseline : ours;
		// The word that is searched for is in every file of the small tree, and in 100 of the large one.
		const hasWord = (n) => n % Math.ceil(files / 100) === 0;
		for (let n = 0; n < files; n++) box.write(`src/${n % 500}/${n}.ts`, source(hasWord(n) ? 21 : 3));
		box.write("long.ts", source(300));
		box.git("init", "-q");
		const median = (work) =>
			Array.from({ length: REPEATS }, () => time(box, commandsOf(work))).sort((a, b) => a - b)[REPEATS >> 1];
		return Object.fromEntries(Object.entries(WORK).map(([label, work]) => [label, median(work)]));
	},
}));
