// What one model has read, so that it never replaces text of the user's that it has not seen.
import { addedLines, bareLines, diffLines } from "./lines.ts";
import type { OpenFile } from "./plan.ts";
import { decode } from "./text.ts";

interface Known {
	/** The file's text when the model last read or wrote it, or else before the user's first save. */
	text: string;
	/** Whether the user has saved the file since. */
	wasSaved: boolean;
	/** Lines of the user's that the model has been shown, and lines of its own. */
	shown: Set<string>;
	/** Saved lines of the user's that it has yet to see. */
	unseen: string[];
}

const knownAs = (text: string): Known => ({ text, wasSaved: false, shown: new Set(), unseen: [] });

export class Reading {
	readonly #files = new Map<string, Known>();

	/** The model was shown `shown`, which is all or part of the file's text. */
	saw(file: OpenFile, shown: string): void {
		const known = this.#known(file);
		const lines = new Set(bareLines(shown));
		const unread = this.#unread(file);
		for (const line of unread) if (lines.has(line)) known.shown.add(line);
		const unseen = unread.filter((line) => !lines.has(line));
		Object.assign(known, { text: file.text ?? "", wasSaved: false, unseen });
	}

	/** The model changed the file to `text`. */
	wrote(file: OpenFile, text: string): void {
		this.saw(file, "");
		const known = this.#known(file);
		if (file.buffer?.modified) for (const line of addedLines(file.buffer.text, text)) known.shown.add(line);
		known.text = text;
	}

	/** With auto-save, typing is on disk at once, and no more known to the model than unsaved text is. */
	userSaved(path: string, before: Buffer = Buffer.alloc(0)): void {
		const known = this.#files.get(path) ?? knownAs(decode(before).text);
		this.#files.set(path, { ...known, wasSaved: true });
	}

	/** What a formatter makes of lines is unread only if they were. */
	formatted(path: string, before: string, after: string): void {
		const known = this.#files.get(path);
		if (!known) return;
		const typed = [...addedLines(known.text, before), ...known.unseen];
		const unread = new Set(typed.filter((line) => !known.shown.has(line)));
		const old = bareLines(before);
		for (const { start, end, lines } of diffLines(old, bareLines(after))) {
			const wasUnread = old.slice(start, end).map((line) => unread.has(line));
			const isPaired = wasUnread.length === lines.length;
			const hasUnread = wasUnread.includes(true);
			for (const [index, line] of lines.entries()) {
				if (isPaired ? wasUnread[index] : hasUnread) known.unseen.push(line);
				else if (!unread.has(line)) known.shown.add(line);
			}
		}
	}

	/** Throws if giving the file this text would remove a line that the user wrote and the model has not read. */
	check(file: OpenFile, text: string): void {
		const unread = new Set(this.#unread(file));
		if (unread.size === 0 || !addedLines(text, file.text ?? "").some((line) => unread.has(line))) return;
		throw new Error(
			`The user has typed text in ${file.path} that you have not read, and this would replace it. ` +
				"Nothing was changed. Read the file with the read tool, then make the change again around their text.",
		);
	}

	#known(file: OpenFile): Known {
		const known = this.#files.get(file.path) ?? knownAs("");
		this.#files.set(file.path, known);
		return known;
	}

	#unread(file: OpenFile): string[] {
		const known = this.#files.get(file.path);
		const unsaved = file.buffer?.modified ? addedLines(file.saved.text, file.buffer.text) : [];
		const saved = known?.wasSaved ? addedLines(known.text, file.text ?? "") : [];
		return [...new Set([...unsaved, ...saved, ...(known?.unseen ?? [])])].filter((line) => !known?.shown.has(line));
	}
}
