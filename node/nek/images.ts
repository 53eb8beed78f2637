const SIGNATURES: [RegExp, string][] = [
	[/^89504e470d0a1a0a/, "image/png"],
	[/^ffd8ff/, "image/jpeg"],
	[/^474946383[79]61/, "image/gif"],
	[/^52494646.{8}57454250/, "image/webp"],
];

/** The MIME type of a PNG, JPEG, GIF or WebP, by its first bytes. */
export function imageTypeOf(bytes: Buffer): string | undefined {
	const start = bytes.toString("hex", 0, 12);
	return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}
