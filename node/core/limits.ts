/** Refuses a text of over `most` characters. Anything else is measured as JSON. */
export function requireAtMost(most: number, what: string, value: unknown): void {
	const { length } = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
	if (length > most) throw new Error(`${what} has at most ${most.toLocaleString("en")} characters.`);
}
