// The list in which tools are switched on and off.
import { fuzzyFilter } from "@earendil-works/pi-tui";
import { onRow } from "../../views/dialogs.ts";
import type { ListControl, ListView } from "../../views/types.ts";

export interface Row {
	name: string;
	discovery: string;
	description: string;
}

export const BUILT_IN = "Pi built-in";
const VISIBLE_ROWS = 10;
/** A row ranks by the first of these texts that it matches. */
const TIERS: ((row: Row) => string)[] = [
	(row) => row.name,
	(row) => `${row.name} ${row.discovery}`,
	(row) => `${row.name} ${row.discovery} ${row.description}`,
];

const normal = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase();

/** The column by which a query sorts, if it is one of the four keywords. */
function sortColumn(query: string): "Status" | "Discovery" | undefined {
	if (["enabled", "disabled"].includes(normal(query))) return "Status";
	return ["auto", normal(BUILT_IN)].includes(normal(query)) ? "Discovery" : undefined;
}

export function rank(rows: readonly Row[], query: string, statusOf: (row: Row) => string): Row[] {
	const column = sortColumn(query);
	if (column) {
		const keyword = normal(query);
		const leads = (row: Row) => normal(column === "Status" ? statusOf(row) : row.discovery) === keyword;
		return [...rows.filter(leads), ...rows.filter((row) => !leads(row))];
	}
	const ranked = new Set<Row>();
	for (const text of TIERS) {
		const rest = rows.filter((row) => !ranked.has(row));
		for (const row of fuzzyFilter(rest, query, text)) ranked.add(row);
	}
	return [...ranked];
}

export interface SelectorOptions {
	scope: string;
	rows: Row[];
	enabled: string[];
	note?: string;
	/** If it throws, the list stays open with its changes. */
	save(names: string[]): Promise<void>;
}

/** Its result is true when the whole command is done, and undefined to go back one screen. */
export function selectorView({ scope, rows, note, save, ...options }: SelectorOptions): ListView<Row, true> {
	const initial = new Set(options.enabled);
	const enabled = new Set(initial);
	const statusOf = (row: Row) => (enabled.has(row.name) ? "enabled" : "disabled");
	const chosen = () => rows.filter((row) => enabled.has(row.name)).map((row) => row.name);

	function toggle(row: Row, { query, shown, select }: ListControl<Row, true>): void {
		if (!enabled.delete(row.name)) enabled.add(row.name);
		if (sortColumn(query) !== "Status" || statusOf(row) === normal(query)) return;
		const remaining = shown.filter((each) => statusOf(each) === normal(query));
		select((remaining[shown.indexOf(row)] ?? remaining.at(-1) ?? row).name);
	}

	function setShown(change: "add" | "delete") {
		return ({ shown }: ListControl<Row, true>) => {
			for (const row of shown) enabled[change](row.name);
		};
	}

	return {
		kind: "list",
		title: `Tools Configuration · ${scope}`,
		rows: () => rows,
		id: (row) => row.name,
		maxRows: VISIBLE_ROWS,
		columns: ["Name", "Discovery", "Status"],
		cells: (row) => [
			row.name,
			{ text: row.discovery, style: "muted" },
			{ text: statusOf(row), style: enabled.has(row.name) ? "success" : "muted" },
		],
		preview: (row) => row.description,
		filter: (all, query) => rank(all, query, statusOf),
		status(query) {
			const column = sortColumn(query);
			const parts = [
				`${chosen().length}/${rows.length} enabled`,
				rows.some((row) => enabled.has(row.name) !== initial.has(row.name)) && "(unsaved)",
				column && `· Sort: ${column} (bulk actions affect all rows)`,
				note && `· ${note}`,
			];
			return parts.filter(Boolean).join(" ");
		},
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "toggle" }, toggle),
			{ name: "enable_all", keys: ["<C-a>"], label: "all", run: setShown("add") },
			{ name: "disable_all", keys: ["<C-x>"], label: "none", run: setShown("delete") },
			{ name: "save", keys: ["<C-s>"], label: "save", run: ({ close }) => save(chosen()).then(() => close(true)) },
			{ name: "back", keys: ["<Esc>"], label: "back", run: ({ close }) => close() },
			{ name: "quit", keys: ["<C-c>"], run: ({ close }) => close(true) },
		],
	};
}
