import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { bash, commitAll } from "../../support/editing.ts";
import { ROOT } from "../../support/sandbox.ts";
import { median, now } from "../measure.ts";
import { warm } from "../subjects.ts";

const RG = createRequire(import.meta.url).resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
const NEK = join(ROOT, "dist/nek.cjs");
/** A process is over so soon that each figure is itself a median. */
const REPEATS = 9;
const [ALONE, BASELINE] = ["; no session", "; baseline"];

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
const inSession = ({ args, input }) => [[["nek", ...args], input]];
const alone = ({ args, input }) => [[[process.execPath, NEK, ...args], input]];
const baseline = ({ peer, peerInput }) => [[[process.execPath, "-e", "0"]], [peer, peerInput]];

/** Has the agent start a command that stays running, and gives that command's environment. */
async function agentShell(rig, subject) {
	const nvim = await warm(rig, subject);
	await rig.script(bash(`node -p 'JSON.stringify(process.env)' > ../env; mv ../env ../env.json; sleep 600`));
	await nvim.keys("go<CR>");
	while (!existsSync(`${rig.box.base}/env.json`)) await delay(100);
	await delay(2000);
	return JSON.parse(rig.box.read("../env.json"));
}

function time(box, env, commands) {
	box.write("short.ts", source(50));
	const start = now();
	for (const [[program, ...args], input] of commands) {
		const { status, stderr } = spawnSync(program, args, { cwd: box.project, env, input });
		if (status !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
	}
	return now() - start;
}

const measure = (files) => async (rig, subject) => {
	const { box } = rig;
	// The word that is searched for is in every file of the small tree, and in 100 of the large one.
	const hasWord = (n) => n % Math.ceil(files / 100) === 0;
	for (let n = 0; n < files; n++) box.write(`src/${n % 500}/${n}.ts`, source(hasWord(n) ? 21 : 3));
	box.write("long.ts", source(300));
	commitAll(box);
	const ways = [
		["", await agentShell(rig, subject), inSession],
		[ALONE, box.env, alone],
		[BASELINE, box.env, baseline],
	];
	const figures = {};
	for (const [label, work] of Object.entries(WORK)) {
		const rounds = Array.from({ length: REPEATS }, () =>
			ways.map(([, env, commands]) => time(box, env, commands(work))),
		);
		for (const [index, [way]] of ways.entries()) figures[label + way] = median(rounds.map((round) => round[index]));
	}
	return figures;
};

export const nek = [20, 50_000].map((files) => ({
	rows: [12],
	title: `ms for nek among ${files.toLocaleString("en")} files. The baseline is Node's start plus ripgrep, cat or git apply`,
	subjects: ["pinion"],
	runs: 3,
	measure: measure(files),
	ratios: (figure) =>
		Object.fromEntries(
			Object.keys(WORK).flatMap((label) =>
				["", ALONE].map((way) => [label + way, figure(label + way, "pinion") / figure(label + BASELINE, "pinion")]),
			),
		),
}));
