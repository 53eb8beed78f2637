// Every command, tool and overlay, through each interface, at three sizes.
import { spawnSync } from "node:child_process";
import { ROOT } from "../../support/sandbox.ts";
import { now } from "../measure.ts";
import { editor } from "../wide/editor.ts";
import { recorder } from "../wide/figures.ts";
import { LAST_MESSAGE } from "../wide/history.ts";
import { usePidash, usePidiff } from "../wide/pages.ts";
import { changeSources, SIZES, writeSources, writeState } from "../wide/project.ts";
import { session } from "../wide/session.ts";
import { served } from "./browser.ts";

const HUNK =
	"*** Begin Patch\n*** Update File: long.ts\n function step9() {\n-\treturn 9 + 1;\n+\treturn 10;\n*** End Patch\n";
const NEK = [
	["grep courier"],
	["grep absent"],
	["find *.ts"],
	["read long.ts"],
	["read long.ts --symbol step20"],
	["read --symbol step20"],
	["patch", HUNK],
	["edit long.ts", '[{"oldText":"return 20 + 1","newText":"return 21"}]'],
	["write new.ts", "export const answer = 42;\n"],
];

const outside = (size) => async (rig, subject) => {
	const { box } = rig;
	const file = writeState(box, size);
	writeSources(box, size);
	changeSources(box, size);
	const { figures, step } = recorder("a browser or a shell");
	const visit = (name, ...rest) => step(name, async () => (await served(rig, subject, name, ...rest)).ms);
	await visit("pidiff", [], "AFTERWARDS", (page) => usePidiff(page, size.changed, step));
	await visit("pidash", ["--session", file], LAST_MESSAGE, (page) => usePidash(page, rig, step));
	for (const [command, input] of NEK) {
		await step(`nek ${command}`, () => {
			const start = now();
			const args = [`${ROOT}/dist/nek.cjs`, ...command.split(" ")];
			const { status, stderr } = spawnSync(process.execPath, args, { cwd: box.project, env: box.env, input });
			if (status !== 0) throw new Error(String(stderr));
			return now() - start;
		});
	}
	return figures;
};

export const wide = Object.entries(SIZES).flatMap(([name, size]) => {
	const each = { rows: ["wide", `wide-${name.split(" ")[0]}`], runs: 1, minutes: 10 };
	return [
		{
			...each,
			title: `ms in a session, ${name}`,
			subjects: ["pinion", "Pi's TUI with pinion"],
			measure: session(size),
		},
		{
			...each,
			rows: [...each.rows, `editor-${name.split(" ")[0]}`],
			title: `ms beside open files, ${name}`,
			subjects: ["pinion", "Pi's TUI linked"],
			measure: editor(size),
		},
		{
			...each,
			title: `ms in a browser or a shell, ${name}`,
			subjects: ["plain Pi with pinion"],
			measure: outside(size),
		},
	];
});
