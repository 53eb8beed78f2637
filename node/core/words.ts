/** "1 file", "2,000 files". */
export function countOf(count: number, noun: string): string {
	// A process's first locale takes 7 ms to load.
	return `${count < 1000 ? count : count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
