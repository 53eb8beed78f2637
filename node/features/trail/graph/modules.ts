// From a module's name, as each language writes it, to the project's files.
import { readFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import type { Language } from "../../../code/parse.ts";

/** No files means a module from outside the project. */
export interface Module {
	files: string[];
	/** Whether only the end of a path speaks for it. */
	guess?: boolean;
}

const SCRIPT_ENDINGS = ["", "/index"].flatMap((index) =>
	[".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts"].map((extension) => index + extension),
);

/** A file's folder and each one above it, up to the project's, which is ".". */
function foldersAbove(path: string): string[] {
	const folder = dirname(path);
	return folder === "." ? [folder] : [folder, ...foldersAbove(folder)];
}

export class Modules {
	readonly #root: string;
	readonly #paths: Set<string>;
	readonly #byName: Map<string, string[]>;
	readonly #byFolder: Map<string, string[]>;
	readonly #texts = new Map<string, string>();

	constructor(root: string, paths: string[]) {
		this.#root = root;
		this.#paths = new Set(paths);
		this.#byName = Map.groupBy(paths, (path) => basename(path));
		this.#byFolder = Map.groupBy(paths, (path) => dirname(path));
	}

	/** The files of the package that a Go or Java file is in. */
	packageOf(path: string): string[] {
		const inFolder = (folder: string) => this.#in(folder, extname(path));
		const folder = dirname(path);
		// Java's tests share their subject's package from a tree of their own.
		return [...new Set([folder, folder.replace("src/test/java", "src/main/java")])].flatMap(inFolder);
	}

	find(from: string, language: Language, module: string): Module {
		const beside = join(dirname(from), module);
		const slashed = module.replaceAll(".", "/");
		switch (language) {
			case "python":
				return this.#python(from, module);
			case "go":
				return this.#go(from, module);
			case "rust":
				return this.#rust(from, module.split("::"));
			case "java":
				return {
					files: [...this.#ending(`${slashed}.java`), ...this.#folders(slashed).flatMap((at) => this.#in(at, ".java"))],
				};
			case "csharp":
				return { files: [] };
			case "lua": {
				const files = [`${slashed}.lua`, `${slashed}/init.lua`].flatMap((ending) => this.#ending(ending));
				const isRooted = (path: string) => /^$|(^|\/)(lua|src|lib)\/$/.test(path.slice(0, path.lastIndexOf(slashed)));
				return files.some(isRooted) ? { files: files.filter(isRooted) } : { files, guess: true };
			}
			case "c":
			case "cpp":
			case "bash": {
				const files = this.#paths.has(beside) ? [beside] : this.#ending(module);
				return { files, guess: files.length > 1 };
			}
			default:
				return module.startsWith(".") ? { files: this.#script(beside) } : this.#aliased(from, module);
		}
	}

	#first(paths: string[]): string[] {
		return paths.filter((path) => this.#paths.has(path)).slice(0, 1);
	}

	#in(folder: string, extension: string): string[] {
		return (this.#byFolder.get(folder) ?? []).filter((path) => path.endsWith(extension));
	}

	#ending(ending: string): string[] {
		return (this.#byName.get(basename(ending)) ?? []).filter((path) => `/${path}`.endsWith(`/${ending}`));
	}

	#folders(ending: string): string[] {
		return [...this.#byFolder.keys()].filter((folder) => `/${folder}`.endsWith(`/${ending}`));
	}

	/** The nearest file of this name above a path, such as go.mod. */
	#nearest(from: string, name: string): { folder: string; text: string } | undefined {
		for (const folder of foldersAbove(from)) {
			const path = join(this.#root, folder, name);
			try {
				if (!this.#texts.has(path)) this.#texts.set(path, readFileSync(path, "utf8").trimStart());
			} catch {
				this.#texts.set(path, "");
			}
			const text = this.#texts.get(path);
			if (text) return { folder, text };
		}
		return undefined;
	}

	#script(path: string): string[] {
		const bare = path.replace(/\.[cm]?jsx?$|\/$/, "");
		return this.#first([path, ...SCRIPT_ENDINGS.map((ending) => join(bare + ending))]);
	}

	/** Through tsconfig.json's `paths` and `baseUrl`, or else as a package of the same workspace. */
	#aliased(from: string, module: string): Module {
		const config = this.#nearest(from, "tsconfig.json") ?? this.#nearest(from, "jsconfig.json");
		const { baseUrl, paths } = (config && parseJsonc(config.text)?.compilerOptions) ?? {};
		const targets = Object.entries(paths ?? {}).flatMap(([pattern, places]) => {
			const prefix = pattern.replace(/\*$/, "");
			if (prefix === pattern ? module !== pattern : !module.startsWith(prefix)) return [];
			return [places].flat().map((place) => String(place).replace("*", () => module.slice(prefix.length)));
		});
		const base = join(config?.folder ?? ".", String(baseUrl ?? "."));
		const files = [...targets, ...(baseUrl ? [module] : [])].flatMap((target) => this.#script(join(base, target)));
		if (files.length > 0) return { files: files.slice(0, 1) };
		const rest = module.replace(/^[@~#][^/]*\//, "");
		const endings = [...(rest === module ? [] : SCRIPT_ENDINGS), "/src/index.ts", "/src/index.js"];
		return { files: endings.flatMap((ending) => this.#ending(rest + ending)), guess: true };
	}

	#python(from: string, module: string): Module {
		const dots = module.search(/[^.]|$/);
		const slashed = module.slice(dots).replaceAll(".", "/");
		const files = (path: string) => [`${path}.py`, join(path, "__init__.py"), `${path}.pyi`];
		if (dots > 0) return { files: this.#first(files(join(dirname(from), "../".repeat(dots - 1), slashed))) };
		// A folder that is a package itself is not where absolute imports start.
		const isStart = (folder: string) => folder === "." || !this.#paths.has(join(folder, "__init__.py"));
		const starts = [...foldersAbove(from), "src", "lib"].filter(isStart);
		const near = this.#first(starts.flatMap((folder) => files(join(folder, slashed))));
		if (near.length > 0) return { files: near };
		const far = files(slashed).flatMap((ending) =>
			this.#ending(ending).filter((path) => isStart(join(path.slice(0, -ending.length), "."))),
		);
		return { files: far, guess: true };
	}

	#go(from: string, module: string): Module {
		const { folder = ".", text = "" } = this.#nearest(from, "go.mod") ?? {};
		const name = /^module\s+(\S+)/m.exec(text)?.[1] ?? "";
		const own = join(folder, `${module}/`.startsWith(`${name}/`) ? `.${module.slice(name.length)}` : module);
		if (this.#byFolder.has(own)) return { files: this.#in(own, ".go") };
		// Another module of the same repository.
		const steps = module.split("/");
		const sibling = steps.map((_, index) => steps.slice(index).join("/")).find((end) => this.#byFolder.has(end));
		return { files: sibling && steps[0] === name.split("/")[0] ? this.#in(sibling, ".go") : [], guess: true };
	}

	#rust(from: string, [first = "", ...rest]: string[]): Module {
		const files = (folder: string) =>
			this.#first([`${folder}.rs`, ...["mod", "lib", "main"].map((name) => join(folder, `${name}.rs`))]);
		const own = /^(mod|lib|main)\.rs$/.test(basename(from)) ? dirname(from) : from.replace(/\.rs$/, "");
		const crate = foldersAbove(from).find((at) => this.#first([join(at, "lib.rs"), join(at, "main.rs")]).length > 0);
		const other = [first, first.replaceAll("_", "-")]
			.flatMap((name) => this.#ending(`${name}/src/lib.rs`))
			.map(dirname);
		const step = (folder: string, name: string) => join(folder, name === "super" ? ".." : name === "self" ? "." : name);
		const starts = first === "crate" ? [crate ?? "src"] : [step(own, first), ...other];
		return { files: starts.flatMap((start) => files(rest.reduce(step, start))).slice(0, 1) };
	}
}
