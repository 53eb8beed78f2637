// What each mention stands for.

import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import {
	detectSupportedImageMimeTypeFromFile,
	type ExtensionContext,
	resizeImage,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { commitOf, fields, git, gitRoot } from "../../core/git.ts";
import { attachment } from "../../core/mentions.ts";
import { displayPath, resolvePath } from "../../core/paths.ts";
import { countOf } from "../../core/words.ts";
import type { Editor } from "../../editor/editor.ts";
import type { Excerpt } from "../../editor/protocol/context.ts";
import { buffersOf } from "../../workspace/buffers.ts";
import { isEditable, MAX_FILE_MB, realPath, statOf } from "../../workspace/disk.ts";
import { emptyTree } from "../../workspace/git-diff.ts";
import { bareLines } from "../../workspace/lines.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { describeFinding, listed } from "../findings.ts";
import type { Kit } from "../kit.ts";
import type { Mention } from "./parse.ts";

export type Part = TextContent | ImageContent;

interface Piece {
	label: string;
	text?: string;
	language?: string;
	image?: ImageContent;
	/** The file whose lines `text` holds. */
	path?: string;
}

/** About 250,000 tokens, which fills most models' context. */
const MOST_CHARACTERS = 1_000_000;
/** No diff of this size has few enough characters, so git is not left to finish it. */
const MOST_DIFF_MB = 4;
const MOST_ITEMS = 500;
const MOST_IMAGES = 20;

export class Gatherer {
	/** The lines of files that the model will have seen. */
	readonly shown: { path: string; text: string }[] = [];
	readonly #kit: Kit;
	readonly #ctx: ExtensionContext;

	constructor(kit: Kit, ctx: ExtensionContext) {
		this.#kit = kit;
		this.#ctx = ctx;
	}

	/** The parts to add to the prompt. Throws, with words for the user, if a mention cannot be met. */
	async gather(mentions: Mention[]): Promise<Part[]> {
		if (mentions.filter(({ kind }) => kind === "image").length > MOST_IMAGES) {
			throw new Error(`A prompt can have at most ${MOST_IMAGES} images.`);
		}
		const parts: Part[] = [];
		let size = 0;
		for (const mention of mentions) {
			try {
				for (const { label, text, language, image, path } of await this.#piecesOf(mention)) {
					size += text?.length ?? 0;
					if (size > MOST_CHARACTERS) throw new Error("attachments are limited to a million characters in all.");
					parts.push({ type: "text", text: attachment(mention.typed, label, text, language) });
					if (image) parts.push(image);
					if (path && text) this.shown.push({ path, text });
				}
			} catch (error) {
				throw new Error(`${mention.typed}: ${messageOf(error)}`);
			}
		}
		return parts;
	}

	get #editor(): Editor {
		const editor = this.#kit.editor();
		if (!editor) throw new Error("this needs Neovim, and Pi is not linked to one.");
		return editor;
	}

	async #piecesOf(mention: Mention): Promise<Piece[]> {
		switch (mention.kind) {
			case "buffer":
				return [this.#piece(await this.#lastFile())];
			case "buffers":
				return this.#buffers();
			case "selection": {
				const selection = await this.#editor.read("editor.context.selection", {});
				if (!selection) throw new Error("nothing has been selected in the file that you were last in.");
				return [this.#piece(selection)];
			}
			case "diagnostics":
			case "quickfix":
				return [await this.#findings(mention.kind)];
			case "diff":
				return [await this.#diff()];
			case "lines":
				return [await this.#lines(mention.path, mention.first, mention.last)];
			case "image":
				return [await this.#image(resolvePath(mention.path, this.#ctx.cwd))];
		}
	}

	#piece({ path, filetype, modified, text, lines }: Excerpt): Piece {
		const name = path ? displayPath(path, this.#ctx.cwd) : "an unnamed buffer";
		const place = lines ? `${name}:${[...new Set(lines)].join("-")}` : name;
		const label = `${place} (${countOf(text.split("\n").length, "line")}${modified ? ", unsaved" : ""})`;
		return { label, text, language: filetype, path: path.startsWith("/") ? path : undefined };
	}

	async #lastFile(): Promise<Excerpt> {
		const buffer = await this.#editor.read("editor.context.buffer", {});
		if (!buffer?.path && !buffer?.text) throw new Error("no window shows a file.");
		return buffer;
	}

	/** A file as the user sees it. */
	async #file(path: string): Promise<Excerpt> {
		const editor = this.#kit.editor();
		const { text, buffer } = await new Workspace(() => editor && buffersOf(editor)).openOne(realPath(path));
		const name = displayPath(path, this.#ctx.cwd);
		if (text === undefined) throw new Error(`there is no file ${name}. In \`backticks\` it would be plain text.`);
		if (text.includes("\0")) throw new Error(`${name} is not text.`);
		const modified = buffer?.modified === true;
		return { path, filetype: extname(path).slice(1), modified, text: text.replace(/\n$/, "") };
	}

	async #buffers(): Promise<Piece[]> {
		const pieces: Piece[] = [];
		for (const buffer of await this.#editor.read("editor.context.buffers", {})) {
			const unread = (error: unknown) => ({ label: `left out: ${messageOf(error)}` });
			const found = "text" in buffer ? Promise.resolve(buffer) : this.#file(buffer.path);
			pieces.push(await found.then((excerpt) => this.#piece(excerpt), unread));
		}
		if (pieces.length === 0) throw new Error("no file is open.");
		return pieces;
	}

	async #lines(written: string, first: number, last: number): Promise<Piece> {
		const path = resolvePath(written, this.#ctx.cwd);
		const meansLastFile = written === "buffer" || (written === "file" && !statOf(path) && this.#kit.editor());
		const file = meansLastFile ? await this.#lastFile() : await this.#file(path);
		const lines = bareLines(`${file.text}\n`);
		if (first < 1 || last < first) throw new Error("lines count from 1, and the lower number comes first.");
		if (first > lines.length) throw new Error(`the file has only ${countOf(lines.length, "line")}.`);
		const text = lines.slice(first - 1, last).join("\n");
		return this.#piece({ ...file, text, lines: [first, Math.min(last, lines.length)] });
	}

	async #findings(kind: "diagnostics" | "quickfix"): Promise<Piece> {
		const { title, items } =
			kind === "quickfix"
				? await this.#editor.read("editor.context.quickfix", {})
				: { title: "", items: await this.#editor.read("editor.context.diagnostics", {}) };
		if (items.length === 0) throw new Error(kind === "quickfix" ? "the list is empty." : "there are none.");
		const lines = items.map((item) => describeFinding(item, this.#ctx.cwd));
		const label = `${kind}${title && ` ${title}`} (${countOf(items.length, "item")})`;
		return { label, text: listed(lines, MOST_ITEMS) };
	}

	async #diff(): Promise<Piece> {
		const cwd = await gitRoot(this.#ctx.cwd);
		if (!cwd) throw new Error("this folder is not in a git repository.");
		const base = (await commitOf(cwd, "HEAD")) ?? (await emptyTree(cwd));
		const plain = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"];
		const [diff, others] = await Promise.all([
			git(["-c", "core.quotePath=false", "diff", ...plain, "--find-renames", `${base}`, "--"], {
				cwd,
				mostMegabytes: MOST_DIFF_MB,
			}),
			git(["ls-files", "--others", "--exclude-standard", "-z"], { cwd }),
		]);
		// An untracked file may be one that was never meant to leave this machine, so it is only named.
		const untracked = fields(others).map((path) => `Untracked: ${path}`);
		const text = `${diff}${listed(untracked, MOST_ITEMS)}`.replace(/\n$/, "");
		if (!text) throw new Error("there are no uncommitted changes.");
		return { label: `uncommitted changes (${countOf(text.split("\n").length, "line")})`, text, language: "diff" };
	}

	async #image(path: string): Promise<Piece> {
		const { cwd, model } = this.#ctx;
		const [label, real] = [displayPath(path, cwd), realPath(path)];
		const { autoResize = true, blockImages } = this.#kit.pi.getSettings().images ?? {};
		if (!statOf(real)) throw new Error(`there is no file ${label}. In \`backticks\` it would be plain text.`);
		if (!isEditable(real)) throw new Error(`it is not a file of at most ${MAX_FILE_MB} MB.`);
		if (blockImages) throw new Error("Pi's setting images.blockImages is on.");
		if (model && !model.input.includes("image")) throw new Error(`the model ${model.id} does not take images.`);
		const mimeType = await detectSupportedImageMimeTypeFromFile(real);
		if (!mimeType) throw new Error("it is not a PNG, JPEG, GIF or WebP image.");
		const bytes = await readFile(real);
		const image = autoResize
			? await resizeImage(bytes, mimeType, model?.inputLimits?.images?.resize)
			: { data: bytes.toString("base64"), mimeType };
		if (!image) throw new Error("the image is damaged, or cannot be made small enough.");
		return { label: `${label} (image)`, image: { type: "image", data: image.data, mimeType: image.mimeType } };
	}
}
