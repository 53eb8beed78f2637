/** The words of anything thrown. */
export function messageOf(error: unknown): string {
	if (!(error instanceof Error)) return String(error);
	// Node's recursive mkdir says "no such file" of a read-only disk.
	const { code, syscall, path } = error as NodeJS.ErrnoException;
	if (code === "ENOENT" && syscall === "mkdir") return `${path} cannot be made: its place is read-only or gone.`;
	return error.message;
}

/** Whether a system call failed with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
	return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
