import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** Whether a task is a slash command. Throws for one that Pi would pass to the model as text, such as its own /compact. */
export function isCommand(pi: ExtensionAPI, task: string): boolean {
	const [, name] = /^\/([^\s/]+)(?:\s|$)/.exec(task) ?? [];
	if (name && !pi.getCommands().some((command) => command.name === name)) {
		throw new Error(`/${name} cannot be scheduled: it is not an extension's command, a prompt template or a skill.`);
	}
	return name !== undefined;
}
