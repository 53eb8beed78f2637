export const NO_EDITOR = "This needs Neovim, and Pi is not linked to one.";

/** "1 file", "2 files". */
export function count(number: number, noun: string): string {
	return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
