// A stored session with several tools, diffs, tables, text in several scripts, and abandoned branches.
import { answer, calls, result, store, user } from "../../features/stored.ts";

export const LAST_MESSAGE = "LASTMESSAGE";
const PLACES = ["Zürich", "東京の倉庫", "Αθήνα", "São Paulo 📦", "Київ"];
const lines = (length, make) => Array.from({ length }, (_, n) => make(n)).join("\n");

/** Each gives a tool's name, its arguments, its output and its details. */
const USES = [
	(path, n) => ["read", { path }, lines(10 + (n % 60), (k) => `const rate${k} = ${n * k}; // ${PLACES[k % 5]}`)],
	(path, n) => [
		"edit",
		{ path, edits: [{ oldText: "rate = 1", newText: `rate = ${n}` }] },
		`Successfully replaced 1 block(s) in ${path}.`,
		{ diff: lines(1 + (n % 6), (k) => ` ${k}1 // Tariff\n-${k}2 rate = 1;\n+${k}2 rate = ${n};`), firstChangedLine: 2 },
	],
	(path, n) => ["bash", { command: `npm test -- ${path}` }, lines(3 + (n % 25), (k) => `✓ ships to ${PLACES[k % 5]}`)],
	(path, n) => ["write", { path, content: lines(5 + (n % 20), (k) => `export const zone${k} = ${n};`) }, "Written."],
	(path) => ["trail_find_code", { query: "tariff" }, lines(8, (k) => `${path}:${k + 1} function tariff${k}`)],
];

function use(n) {
	const id = `call${n}`;
	const [name, args, output, details] = USES[n % 5](`src/zone${n}.ts`, n);
	return [
		{ ...calls([]), content: [{ type: "toolCall", id, name, arguments: args }] },
		{ ...result(id, output), toolName: name, details, isError: false },
	];
}

function report(n) {
	const rows = lines(2 + (n % 5), (k) => `| ${PLACES[k]} | ${n * k} € | \`zone${k}\` |`);
	return n % 2
		? `Rates after step ${n}:\n\n| Depot | Rate | Key |\n| --- | ---: | --- |\n${rows}\n\nAll are **net**.`
		: `### ${PLACES[n % 5]}\n\n1. The rate is read once.\n2. It is rounded — never cut.\n\n\`\`\`python\nrate = round(${n} * weight, 2)\n\`\`\``;
}

/** Stores about that many messages, compacted at the end as a long session would be, and gives the file. */
export function storeHistory(box, messages) {
	const items = [];
	const timestamp = Date.now();
	const add = (message, more) => items.push({ message: { ...message, timestamp }, ...more });
	for (let n = 0; items.length < messages; n++) {
		const from = items.length ? { parentId: `e${items.length - 1}` } : {};
		if (n % 4 === 3) for (const each of [user(`Try a flat rate ${n}`), answer("That loses money.")]) add(each);
		add(user(`Quote ${n}: what does a parcel to ${PLACES[n % 5]} cost?`), from);
		for (let k = 0; k < n % 4; k++) for (const each of use(n * 3 + k)) add(each);
		add(answer(report(n)));
	}
	const firstKeptEntryId = `e${items.length}`;
	for (const each of [user("Is that all?"), answer(`Yes. ${LAST_MESSAGE}`)]) add(each);
	items.push({ type: "compaction", firstKeptEntryId, summary: "Earlier work", tokensBefore: 100_000 });
	return store(box, "history", items);
}
