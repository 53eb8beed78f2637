// What one `nek image` job does, from its checks to its file.
import { readFileSync } from "node:fs";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../../core/paths.ts";
import { type Place, pathInside, refusal } from "../../../nek/change/desk.ts";
import { imageTypeOf } from "../../../nek/images.ts";
import type { Params } from "../../../nek/protocol.ts";
import { statOf } from "../../../workspace/disk.ts";
import type { OpenFile } from "../../../workspace/plan.ts";
import type { Files } from "../files.ts";
import type { Work } from "./jobs.ts";
import { anyPainter, asPng, type Picture, paint } from "./painters.ts";

const MAX_REFERENCE_MIB = 4;

function newPath(place: Place, out: string): string {
	if (!/\.png$/i.test(out)) throw refusal(out, "is not a .png path. Give one to --out.");
	const path = pathInside(place, out, { followLink: false, allowAbsolute: true });
	if (statOf(path)) throw refusal(out, "already exists. Give a new path to --out.");
	return path;
}

function readReference(place: Place, name: string): Picture & { path: string } {
	const path = pathInside(place, name, { allowAbsolute: true });
	const size = statOf(path)?.size;
	if (size === undefined) throw refusal(name, "does not exist. Look for it with nek find.");
	if (size > MAX_REFERENCE_MIB * 2 ** 20) throw refusal(name, `is over ${MAX_REFERENCE_MIB} MiB. Give a smaller copy.`);
	const bytes = readFileSync(path);
	const mimeType = imageTypeOf(bytes);
	if (!mimeType) throw refusal(name, "is not a PNG, JPEG, WebP or GIF. Convert it first.");
	return { path, bytes, mimeType };
}

/** Checks a request, and throws if it is bad. `filesUntil` gives the session's files for as long as a signal allows. */
export async function imageWork(
	{ cwd, prompt, out, from }: Params<"image">,
	filesUntil: (signal: AbortSignal) => Files,
	asking: AbortSignal,
	registry: ModelRegistry,
	geminiModel: string,
): Promise<Work> {
	const files = filesUntil(asking);
	const place = await files.desk(cwd);
	const path = newPath(place, out);
	const references = from.map((name) => readReference(place, name));
	await files.vet("write", path, { content: "" });
	for (const reference of references) await files.vet("read", reference.path);
	const shown = displayPath(path, files.folder);

	async function run(signal: AbortSignal): Promise<string> {
		const { pictures } = await paint(await anyPainter(registry, geminiModel), { prompt, references }, signal);
		const { bytes } = await asPng(pictures[0]);
		const size = `${bytes.readUInt32BE(16)}x${bytes.readUInt32BE(20)} pixels, ${bytes.length} bytes`;
		const desk = await filesUntil(signal).desk(cwd);
		// Minutes have passed, in which the path may have been taken or have come to lead elsewhere.
		const [file] = (await desk.open([newPath(desk, out)])) as [OpenFile];
		if (file.text !== undefined) throw refusal(out, "already exists. Give a new path to --out.");
		await desk.commit([{ tool: "write", file, content: { bytes, mode: 0o100644 } }]);
		return `Saved ${shown}: ${size}. Look at it with nek read.`;
	}
	return { out: shown, run };
}
