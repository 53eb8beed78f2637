import { createHash } from "node:crypto";

/** A name for any text that is short and safe in a path. */
export function hashOf(text: string, length = 24): string {
	return createHash("sha256").update(text).digest("hex").slice(0, length);
}
