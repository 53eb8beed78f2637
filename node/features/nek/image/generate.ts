// The work of the generate_image tool.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { requireAtMost } from "../../../core/limits.ts";
import { makeIgnoredFolder } from "../../../core/state.ts";
import { textResult } from "../../../core/tools.ts";
import { geminiPainter, paint } from "./painters.ts";
import type { Description } from "./tool.ts";

const MOST_CHARACTERS = 32_000;

function promptOf({ subject, action, scene, composition, lighting, style, text }: Description): string {
	const present = (parts: (string | undefined)[]) =>
		parts.map((part) => part?.trim().replace(/\.$/, "")).filter(Boolean);
	const sentences = present([present([subject, action, scene]).join(", "), composition, lighting, style]);
	return `${sentences.join(". ")}.${text ? `\n\nText: ${text}` : ""}`;
}

export async function generate(
	description: Description,
	model: string,
	signal: AbortSignal | undefined,
	ctx: ExtensionContext,
) {
	const advice = "The user can set image_model in /pi-config-settings, for example to gemini-2.5-flash-image.";
	if (description.subject.trim() === "") throw new Error("The subject is empty. Say what the image shows.");
	requireAtMost(MOST_CHARACTERS, "An image's description", description);
	if (model === "") throw new Error(`No image model is set. ${advice}`);
	if (!/imagen|\bimage\b/i.test(model)) throw new Error(`${model} is not an image model. ${advice}`);
	const painter = await geminiPainter(ctx.modelRegistry, model);
	if (!painter)
		throw new Error("There is no Gemini key. The user can set GEMINI_API_KEY or GOOGLE_API_KEY, or use /login.");
	const commission = {
		prompt: promptOf(description),
		references: [],
		aspectRatio: description.aspect_ratio as string | undefined,
	};
	const { pictures, text } = await paint(painter, commission, signal);

	const folder = join(ctx.cwd, ".pi", "tmp");
	await makeIgnoredFolder(folder);
	const paths = pictures.map(({ bytes, mimeType }) => {
		const extension = mimeType === "image/jpeg" ? "jpg" : mimeType.slice("image/".length);
		const path = join(folder, `pi-image-${Date.now()}-${randomUUID().slice(0, 8)}.${extension}`);
		writeFileSync(path, bytes, { flag: "wx" });
		return path;
	});
	return textResult([`Generated with ${model}:`, ...paths, text].filter(Boolean).join("\n"), { model, paths });
}
