import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ExtensionContext, getPackageDir } from "@earendil-works/pi-coding-agent";

/** Saves the clipboard's image, and mentions it in the native chat's prompt. Pi's own interface has a key for that. */
export async function pasteImage({ ui }: ExtensionContext): Promise<void> {
	// Pi does not export its reader. The host runs the version that package.json pins.
	const reader = createRequire(import.meta.filename)(join(getPackageDir(), "dist/utils/clipboard-image.js"));
	const image: { bytes: Uint8Array; mimeType: string } | null = await reader.readClipboardImage();
	if (!image) return ui.notify("The clipboard holds no image.", "warning");
	const path = join(
		tmpdir(),
		`pi-image-${randomUUID().slice(0, 8)}.${reader.extensionForImageMimeType(image.mimeType)}`,
	);
	await writeFile(path, image.bytes, { flag: "wx", mode: 0o600 });
	ui.pasteToEditor(`${/\S$/.test(ui.getEditorText()) ? " " : ""}@${/\s/.test(path) ? `"${path}"` : path} `);
}
