// Markdown's fenced blocks.

/** `text` in a fence that nothing in it can close. */
export function fenced(text: string, language = ""): string {
	const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
	const fence = "`".repeat(longest + 1);
	return `${fence}${language}\n${text}\n${fence}`;
}

export interface Fence {
	/** The indexes of its opening and closing lines. One that is never closed ends after the last line. */
	open: number;
	close: number;
}

export function findFences(lines: string[]): Fence[] {
	const fences: Fence[] = [];
	for (let open = 0; open < lines.length; open++) {
		const [, indent = "", mark] = /^([ \t]*)(`{3,}(?!.*`)|~{3,})/.exec(lines[open] ?? "") ?? [];
		if (!mark) continue;
		const closing = new RegExp(`^[ \\t]{0,${indent.length + 3}}${mark[0]}{${mark.length},}\\s*$`);
		let close = open + 1;
		while (close < lines.length && !closing.test(lines[close] ?? "")) close++;
		fences.push({ open, close });
		open = close;
	}
	return fences;
}
