import type { ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import PQueue from "p-queue";
import { displayPath, resolvePath } from "../../core/paths.ts";
import { readContent, realPath } from "../../workspace/disk.ts";
import type { Edit } from "../../workspace/plan.ts";
import { decode } from "../../workspace/text.ts";
import type { Kit } from "../kit.ts";
import { Allowed, EDITS } from "./allowed.ts";
import { type Diff, diffOf, diffOfEdit } from "./diffs.ts";
import { decide, type Question } from "./question.ts";

type Input = Record<string, unknown>;

/** The diff that an `edit` or `write` which is not ours has been asked to make, if its input has Pi's shape. */
function foreignDiffs({ path, content, edits }: Input, cwd: string): Diff[] | undefined {
	if (typeof path !== "string") return undefined;
	const file = realPath(resolvePath(path, cwd));
	const name = displayPath(file, cwd);
	if (typeof content === "string") return [diffOf(name, decode(readContent(file)?.bytes ?? Buffer.of()).text, content)];
	const isPair = (edit: Input) => typeof edit?.oldText === "string" && typeof edit.newText === "string";
	if (!Array.isArray(edits) || !edits.every(isPair)) return undefined;
	return edits.map(({ oldText, newText }) =>
		diffOf(name, `${oldText}\n`, `${newText}\n`, "lines count within the edit"),
	);
}

function aboutDiffs(diffs: Diff[]): Question {
	const names = [...new Set(diffs.map(({ name }) => name))];
	const title = `Allow this edit to ${names.length === 1 ? names[0] : `${names.length} files`}?`;
	const text = diffs.map((diff) => diff.text).join("\n");
	return { title, text: text.replace(/\n$/, ""), filetype: "diff", always: "edits in this session" };
}

/** Each method returns once the user has allowed the thing, and otherwise throws, with words for the model. */
export class Approver {
	readonly allowed = new Allowed();
	readonly #kit: Kit;
	/** One question at a time, so that "always" also answers those that wait. */
	readonly #questions = new PQueue({ concurrency: 1 });
	/** The changes that each running call may make. If the user types meanwhile, the call makes them afresh. */
	readonly #granted = new Map<string, string>();

	constructor(kit: Kit) {
		this.#kit = kit;
	}

	async edits(edits: Edit[], call: string | undefined, ctx: ExtensionContext): Promise<void> {
		const diffs = edits.map((edit) => diffOfEdit(edit, realPath(ctx.cwd)));
		const essence = diffs.map((diff) => diff.essence).join("");
		if (call && this.#granted.get(call) === essence) return;
		await this.#ask(EDITS, aboutDiffs(diffs), ctx);
		if (call) this.#granted.set(call, essence);
	}

	async command(command: string, ctx: ExtensionContext): Promise<void> {
		const always = "this command in this project";
		await this.#ask(`$ ${command}`, { title: "Allow this command?", text: command, filetype: "sh", always }, ctx);
	}

	/** A call of a tool that does not pass through the write path. */
	async tool({ toolName, input }: ToolCallEvent, isEdit: boolean, ctx: ExtensionContext): Promise<void> {
		const diffs = isEdit ? foreignDiffs(input as Input, realPath(ctx.cwd)) : undefined;
		if (diffs) return this.#ask(EDITS, aboutDiffs(diffs), ctx);
		const always = isEdit ? "edits in this session" : `${toolName} in this project`;
		const title = `Allow this call of ${toolName}?`;
		const question = { title, text: JSON.stringify(input, undefined, 2), filetype: "json", always } as const;
		await this.#ask(isEdit ? EDITS : `The tool ${toolName}`, question, ctx);
	}

	finishCall(call: string): void {
		this.#granted.delete(call);
	}

	#ask(rule: string, question: Question, ctx: ExtensionContext): Promise<void> {
		const { signal } = ctx;
		return this.#questions.add(async () => {
			if (this.allowed.all(ctx).includes(rule)) return;
			if (!ctx.hasUI) throw new Error("This needs the user's approval, and there is nobody to ask. It was not done.");
			const decision = await decide(this.#kit, ctx, question, signal);
			if (signal?.aborted) throw new Error("Aborted before the user had approved it. It was not done.");
			if (decision.choice === "reject") {
				const sequel = decision.reason ? `Their reason: ${decision.reason}` : "Do not try it another way.";
				throw new Error(`The user rejected this, so it was not done. ${sequel}`);
			}
			if (decision.choice === "allow") return;
			await this.allowed.set(rule, true, ctx);
			ctx.ui.notify(`Always allowing ${question.always}. /approvals takes that back.`, "info");
		});
	}
}
