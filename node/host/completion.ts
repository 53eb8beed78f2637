import { fuzzyFilter } from "@earendil-works/pi-tui";
import { isMentionName, MENTIONS } from "../core/mentions.ts";
import type { ChatEvents, Suggestion } from "../editor/protocol/chat.ts";
import { oneLine } from "../transcript/sections.ts";
import type { Chat } from "./chat.ts";
import { BUILT_INS } from "./commands/index.ts";
import { shortcutsOf } from "./extensions/shortcuts.ts";
import { matchFiles } from "./files.ts";
import { OUR_EXTENSION } from "./runtime.ts";

const MOST_SUGGESTIONS = 100;

/** Every slash command of a chat: ours, extensions', prompt templates and skills. */
export function slashCommands(chat: Chat): { name: string; description?: string }[] {
	const builtIn = [...BUILT_INS].map(([name, { description }]) => ({ name, description }));
	if (!chat.started) return builtIn;
	const { extensionRunner, promptTemplates, resourceLoader, settingsManager } = chat.session;
	const skills = settingsManager.getEnableSkillCommands() ? resourceLoader.getSkills().skills : [];
	return [
		...builtIn,
		...extensionRunner
			.getRegisteredCommands()
			.map(({ invocationName, description }) => ({ name: invocationName, description })),
		...promptTemplates,
		...skills.map(({ name, description }) => ({ name: `skill:${name}`, description })),
	];
}

/** Our commands, each with a word that may follow it. Other extensions' completions may be slow, so they are not run. */
function phrases(chat: Chat): string[] {
	const commands = chat.session.extensionRunner.getRegisteredCommands();
	return commands
		.filter(({ sourceInfo }) => sourceInfo.path === OUR_EXTENSION)
		.flatMap(({ invocationName, getArgumentCompletions }) => {
			const items = getArgumentCompletions?.("");
			return Array.isArray(items) ? items.map(({ value }) => `${invocationName} ${value}`) : [];
		});
}

/** Tells Lua the commands and shortcuts, which it needs without waiting for us. */
export function announceCommands(chat: Chat): void {
	const names = [...slashCommands(chat).map(({ name }) => name), ...phrases(chat)];
	const shortcuts = [...shortcutsOf(chat)].map(([key, { description }]) => ({
		key,
		desc: oneLine(description ?? key),
	}));
	chat.editor.post("chat.remote.commands", { chat: chat.id, names, shortcuts });
}

async function argumentsOf(chat: Chat, name: string, typed: string): Promise<Suggestion[]> {
	if (!chat.started) return [];
	const choices = BUILT_INS.get(name)?.choices?.(chat);
	if (choices) return fuzzyFilter(choices, typed, String).map((word) => ({ word }));
	const items = await chat.session.extensionRunner.getCommand(name)?.getArgumentCompletions?.(typed);
	return (items ?? []).map(({ value, label, description }) => ({ word: value, abbr: label, menu: description }));
}

function fileSuggestion(path: string): Suggestion {
	const word = isMentionName(path.toLowerCase()) ? `./${path}` : path;
	return { word: /\s/.test(word) ? `@"${word}"` : `@${word}`, abbr: path };
}

/** What could complete the end of `line`, and how much of that end it replaces. */
async function complete(chat: Chat, line: string, first: boolean): Promise<[typed: string, Suggestion[]]> {
	const [mention, query = ""] = /(?<=^|[\s(])@(?:"([^"]*)|\S*)$/.exec(line) ?? [];
	if (mention) {
		const names = Object.entries(MENTIONS).map(([name, menu]) => ({ word: `@${name}`, menu }));
		const paths = await matchFiles(chat.cwd, query || mention.replace(/^@"?/, ""), MOST_SUGGESTIONS);
		return [mention, [...names.filter(({ word }) => word.startsWith(mention)), ...paths.map(fileSuggestion)]];
	}
	const [command, name = "", typed] = (first && /^\/(\S*)(?: +(.*))?$/.exec(line)) || [];
	if (!command) return ["", []];
	if (typed !== undefined) return [typed, await argumentsOf(chat, name, typed)];
	const matches = fuzzyFilter(slashCommands(chat), name, (candidate) => candidate.name);
	return [command, matches.map((match) => ({ word: `/${match.name}`, menu: match.description }))];
}

export async function suggest(chat: Chat, { line, first }: ChatEvents["chat.complete"]): Promise<void> {
	const [typed, found] = await complete(chat, line, first);
	const items = found.slice(0, MOST_SUGGESTIONS).map(({ word, abbr, menu }) => ({
		word: word.replaceAll("\n", " "),
		abbr: abbr && oneLine(abbr),
		menu: menu && oneLine(menu, 50),
	}));
	const start = Buffer.byteLength(line) - Buffer.byteLength(typed);
	chat.editor.post("chat.remote.suggest", { chat: chat.id, line, start, items });
}
