import type { Entry } from "./entries.ts";

/** Names an entry by what it changes, which stays the same when lines move. */
function keyOf({ item, hunk }: Entry): string {
	return JSON.stringify([item.path, hunk?.removed, hunk?.added]);
}

/** The comments that wait to be sent. They outlast the hunks that they are on. */
export class Comments {
	#all: { key: string; lnum: number; subject: string; text: string }[] = [];

	get size(): number {
		return this.#all.length;
	}

	/** The comment on each entry that has one. Of hunks that read the same, the nearest has it. */
	on(entries: Entry[]): Map<Entry, string> {
		const alike = Map.groupBy(this.size > 0 ? entries : [], keyOf);
		return new Map(
			this.#all.flatMap(({ key, lnum, text }) => {
				const distance = ({ item }: Entry) => Math.abs(item.lnum - lnum);
				const nearest = alike.get(key)?.toSorted((a, b) => distance(a) - distance(b))[0];
				return nearest ? [[nearest, text] as const] : [];
			}),
		);
	}

	/** Replaces the comment `previous` on an entry. Empty text only removes it. */
	set(entry: Entry, subject: string, previous: string | undefined, text: string): void {
		const key = keyOf(entry);
		const index = this.#all.findIndex((comment) => comment.key === key && comment.text === previous);
		if (index >= 0) this.#all.splice(index, 1);
		if (text.trim()) this.#all.push({ key, lnum: entry.item.lnum, subject, text });
	}

	/** All comments as one prompt. They are forgotten. */
	take(): string {
		const sections = this.#all.map(({ subject, text }) => `${subject}\n\n${text}`);
		this.#all = [];
		return ["I reviewed your changes. Please address these comments.", ...sections].join("\n\n");
	}
}
