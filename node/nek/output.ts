export const KIB = 1024;

/** Room left in every command's output for the notes that say what was cut. */
const NOTES_BYTES = 512;

/** Lines of output that, with their notes, stay within a size. */
export class Output {
	readonly #lines: string[] = [];
	readonly #footer: string[];
	#room: number;

	/** The footer's lines come last, and always fit. */
	constructor(maxBytes: number, footer: string[] = []) {
		this.#footer = footer;
		this.#room = maxBytes - NOTES_BYTES - Buffer.byteLength(footer.join("\n"));
	}

	/** The bytes that another line may have. */
	get room(): number {
		return this.#room - 1;
	}

	/** Adds a line if it fits. */
	add(line: string): boolean {
		const size = Buffer.byteLength(line);
		if (size > this.room) return false;
		this.#room -= size + 1;
		this.#lines.push(line);
		return true;
	}

	/** Adds a short remark, which always fits. */
	note(text: string): void {
		this.#lines.push(`[${text}]`);
	}

	toString(): string {
		return [...this.#lines, ...this.#footer].map((line) => `${line}\n`).join("");
	}
}

/** The start of a text, in at most this many bytes of whole characters. */
export function firstBytes(text: string, bytes: number): string {
	return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

/** About `width` whole characters of a line, around a column, with `…` where some are left out. */
export function clipAround(text: string, column: number, width: number): string {
	if (text.length <= width) return text;
	const start = Math.max(0, Math.min(column - Math.floor(width / 4), text.length - width));
	const whole = text.slice(start, start + width).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
	return `${start > 0 ? "…" : ""}${whole}${start + width < text.length ? "…" : ""}`;
}

/** A path on one line: quoted if it has a line break or another control character. */
export function showPath(path: string): string {
	return [...path].some((character) => character < " ") ? JSON.stringify(path) : path;
}

/** The start of some text, in quotes and on one line. */
export function quote(text: string): string {
	return JSON.stringify(clipAround(text, 0, 80));
}
