// A project in which every feature has something to work on, at three sizes.
import { answer, store, user } from "../../features/stored.ts";
import { commitAll } from "../../support/editing.ts";
import { filler } from "../memory/entries.ts";
import { storeTasks } from "../samples.ts";
import { storeHistory } from "./history.ts";

const large = {
	files: 2000,
	changed: 50,
	lines: 10_000,
	messages: 2000,
	sessions: 100,
	tasks: 500,
	memories: 1000,
	crons: 20,
};
export const SIZES = {
	small: { files: 20, changed: 2, lines: 100, messages: 40, sessions: 3, tasks: 5, memories: 10, crons: 3 },
	large,
	"ten times large": Object.fromEntries(Object.entries(large).map(([key, count]) => [key, count * 10])),
};

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const NOUNS = ["invoice", "parcel", "ledger", "tariff", "courier", "depot", "refund"];

export const pathOf = (n) => `src/${NOUNS[n % 7]}${n % 100}/unit${n}.ts`;

function source(n, word) {
	const parent = n >> 2;
	const functions = times(8, (k) => {
		const value = n > 0 ? `price${parent}_${k}(weight)` : "weight";
		return `/** Prices a ${NOUNS[(n + k) % 7]} by weight. */\nexport function price${n}_${k}(weight: number) {\n\treturn ${value} + "${k ? "same" : word}".length;\n}\n`;
	});
	const imports =
		n > 0 ? `import { ${times(8, (k) => `price${parent}_${k}`).join(", ")} } from "../../${pathOf(parent)}";\n` : "";
	return imports + functions.join("\n");
}

export function writeSources(box, { files, lines }) {
	for (let n = 0; n < files; n++) box.write(pathOf(n), source(n, "before"));
	box.write("long.ts", times(lines / 4, (n) => `function step${n}() {\n\treturn ${n} + 1;\n}\n\n`).join(""));
	commitAll(box);
}

/** Rewrites a line in each of the files that are to differ from the commit. */
export function changeSources(box, { files, changed }) {
	for (let n = files - changed; n < files; n++) box.write(pathOf(n), source(n, "AFTERWARDS"));
}

/** A command that replaces a word in the last `count` sources. */
export const replacing = (word, by, files, count) =>
	`perl -pi -e s/${word}/${by}/ ${times(count, (n) => pathOf(files - 1 - n)).join(" ")}`;

/** Writes the stored state, and gives the file of the long session. */
export function writeState(box, { messages, sessions, tasks, memories, crons }) {
	box.write(".pi/memory/topics/completions.md", filler(memories));
	storeTasks(box, tasks);
	const cron = (n) => ({ id: `job${n}`, description: `Report ${n}`, task: "Report", cwd: ".", cron: "0 9 1 1 *" });
	box.write(".pi/cron/crons.json", { version: 1, tasks: times(crons - 1, cron) });
	for (let n = 0; n < sessions; n++) {
		const turn = (k) => [
			user(`Why is the ${NOUNS[(n + k) % 7]} late?`),
			answer(`Depot ${n * k} was shut. `.repeat(30)),
		];
		store(box, `past${n}`, times(20, turn).flat());
	}
	return storeHistory(box, messages);
}
