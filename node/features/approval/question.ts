import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { ask, onRow } from "../../views/dialogs.ts";
import type { ListView, Paragraph, Style, TextView } from "../../views/types.ts";
import type { Kit } from "../kit.ts";

export interface Question {
	title: string;
	text: string;
	filetype: "diff" | "sh" | "json";
	/** What "always allow" would cover, such as "this command in this project". */
	always: string;
}

type Choice = "allow" | "always" | "reason" | "reject";
export type Decision = { choice: "allow" | "always" } | { choice: "reject"; reason?: string };

const CHOICES: { choice: Choice; key: string; label: string }[] = [
	{ choice: "allow", key: "y", label: "allow" },
	// Not `a` alone, which a user who is about to type would press.
	{ choice: "always", key: "ga", label: "always allow" },
	{ choice: "reject", key: "n", label: "reject" },
	{ choice: "reason", key: "r", label: "reject with a reason" },
];
const DIFF_STYLES: Record<string, Style> = { "+": "success", "-": "error", "@": "muted" };

/** In Neovim, a buffer to scroll and search. It takes the cursor only when the user is not typing. */
function asDocument({ title, text, filetype }: Question): TextView<Choice> {
	const actions = CHOICES.map(({ choice, key, label }) => ({
		name: `approval_${choice}`,
		keys: [key],
		label,
		run: ({ close }: { close(choice: Choice): void }) => close(choice),
	}));
	return { kind: "text", title, question: true, text: () => text, filetype, actions };
}

/** Pi's overlays take the keys at once. So no letter answers, and the Enter that ends a draft allows nothing. */
function asList(
	{ title, text, filetype, always }: Question,
	isTyping: boolean,
): ListView<(typeof CHOICES)[number], Choice> {
	const paint = (line: string): Paragraph => ({ text: line, style: DIFF_STYLES[line.charAt(0)] });
	const header = filetype === "diff" ? text.split("\n").map(paint) : text;
	const choices = isTyping ? CHOICES.toReversed() : CHOICES;
	return {
		kind: "list",
		title,
		question: true,
		header: () => header,
		rows: () => choices,
		id: ({ choice }) => choice,
		cells: ({ choice, label }) => [
			label.replace(/^./, (c) => c.toUpperCase()) + (choice === "always" ? ` ${always}` : ""),
		],
		actions: [onRow({ name: "accept", keys: ["<CR>"], label: "choose" }, (row, { close }) => close(row.choice))],
	};
}

/** Asks the user. Closing the question, or an abort, rejects. */
export async function decide(
	kit: Kit,
	ctx: ExtensionContext,
	question: Question,
	signal?: AbortSignal,
): Promise<Decision> {
	const views = kit.views(ctx);
	for (;;) {
		const isInNeovim = ctx.mode === "tui" && kit.editor();
		const view = isInNeovim ? asDocument(question) : asList(question, ctx.ui.getEditorText() !== "");
		const choice = (await views.show(view, { signal })) ?? "reject";
		if (choice !== "reason") return { choice };
		const reason = await ask(views, { title: "Why not? The model is told", signal });
		if (reason !== undefined) return { choice: "reject", reason: reason.trim() };
	}
}
