import { fuzzyFilter } from "@earendil-works/pi-tui";

/** Ranking is slow, and tells little while so many rows still match. */
const MOST_RANKED = 600;

function holdsInOrder(text: string, word: string): boolean {
	let at = 0;
	for (let index = 0; index < word.length; index++) {
		at = text.indexOf(word.charAt(index), at) + 1;
		if (at === 0) return false;
	}
	return true;
}

/** A list's `filter`: fuzzy matches of `text`, closest first. In a long list, rows that hold the words whole are ranked. */
export function fuzzy<T>(text: (row: T) => string): (rows: readonly T[], query: string) => T[] {
	return (rows, query) => {
		if (rows.length <= MOST_RANKED) return fuzzyFilter(rows as T[], query, text);
		const words = query.toLowerCase().split(/[\s/]+/);
		const [whole, scattered]: [T[], T[]] = [[], []];
		for (const row of rows) {
			const lower = text(row).toLowerCase();
			if (words.every((word) => lower.includes(word))) whole.push(row);
			else if (words.every((word) => holdsInOrder(lower, word))) scattered.push(row);
		}
		const matches = whole.concat(scattered);
		return fuzzyFilter(matches.slice(0, MOST_RANKED), query, text).concat(matches.slice(MOST_RANKED));
	};
}
