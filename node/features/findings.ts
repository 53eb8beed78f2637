import { displayPath } from "../core/paths.ts";
import type { Finding } from "../editor/protocol/context.ts";

/** A diagnostic or quickfix item as a compiler would print it. */
export function describeFinding({ path, lnum, col, severity, text }: Finding, cwd: string): string {
	const place = [path && displayPath(path, cwd), lnum, col].filter(Boolean).join(":");
	return [place, severity, text.replaceAll("\n", "\n  ")].filter(Boolean).join(": ");
}

/** The first `most` lines, and how many more there are. */
export function listed(lines: string[], most: number): string {
	const rest = lines.length > most ? [`... and ${lines.length - most} more`] : [];
	return [...lines.slice(0, most), ...rest].join("\n");
}
