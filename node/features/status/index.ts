import { existsSync } from "node:fs";
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { displayPath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import type { Kit, StatusSource } from "../kit.ts";

const GIT_TIMEOUT_MS = 5000;

async function gitLine(pi: ExtensionAPI, cwd: string): Promise<string> {
	const args = ["--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain=v2", "--branch", "-uall"];
	const { code, killed, stdout } = await pi.exec("git", args, { cwd, timeout: GIT_TIMEOUT_MS });
	if (killed) return "Git: no answer in time";
	if (code !== 0) return "Git: not a repository";
	const changed = stdout.split("\n").filter((line) => line && !line.startsWith("#")).length;
	const branch = /^# branch\.head (.*)$/m.exec(stdout)?.[1];
	return `Git: ${branch}, ${changed === 0 ? "clean" : `dirty (${countOf(changed, "changed file")})`}`;
}

function loadedLine(pi: ExtensionAPI, ctx: ExtensionCommandContext): string {
	const options = ctx.getSystemPromptOptions();
	const active = pi.getActiveTools();
	const ofTools = active.flatMap((name) => options.toolGuidelines?.[name] ?? []);
	const counts = [
		countOf(options.contextFiles?.length ?? 0, "context file"),
		countOf(options.skills?.length ?? 0, "skill"),
		`${countOf(active.length, "tool")} of ${pi.getAllTools().length}`,
		countOf(new Set([...ofTools, ...(options.promptGuidelines ?? [])]).size, "guideline"),
	];
	return `Loaded: ${counts.join(", ")}`;
}

/** `sources` are the other features' lines. */
export function status({ pi, tools }: Kit, sources: readonly StatusSource[]): void {
	pi.registerCommand("status", {
		description: "Show the state of this session",
		async handler(_args, ctx) {
			const linesOf = (source: StatusSource) => Promise.resolve(ctx).then(source).catch(messageOf);
			const [git, ...added] = await Promise.all([gitLine(pi, ctx.cwd), ...sources.map(linesOf)]);
			const inContainer = process.env.container || ["/.dockerenv", "/run/.containerenv"].some(existsSync);
			const lines = [
				`Model: ${ctx.model ? `${ctx.model.provider}/${ctx.model.id}` : "none"}`,
				`Folder: ${displayPath(ctx.cwd)}`,
				git,
				`Container: ${inContainer ? "yes" : "no"}`,
				loadedLine(pi, ctx),
				...added.flat(),
				...(tools.yielded.size > 0 ? [`Left to other extensions: ${[...tools.yielded.keys()].join(", ")}`] : []),
			];
			ctx.ui.notify(lines.join("\n"), "info");
		},
	});
}
