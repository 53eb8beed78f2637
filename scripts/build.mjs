// Bundles node/ into dist/. It runs as `prepare`, where neither Pi nor the dev dependencies need be installed.
import {
	existsSync,
	mkdirSync,
	readdirSync,
	readFileSync,
	renameSync,
	rmSync,
	statSync,
	utimesSync,
	writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { helpTags } from "./lib/help-tags.mjs";
import { KEEP_MS, root } from "./lib/system.mjs";

const dist = join(root, "dist");

/** `neovim` loads a logging library (25 ms) that it never uses when given a logger. @type {import("esbuild").Plugin} */
const withoutWinston = {
	name: "without-winston",
	setup(bundler) {
		bundler.onLoad({ filter: /node_modules[\\/]winston[\\/]/ }, () => ({ contents: "module.exports = {}" }));
	},
};

/**
 * Pi's modules must be the running Pi's own instances. node/pinion.ts and the host's start-up provide them.
 * @type {import("esbuild").Plugin}
 */
const sharedWithPi = {
	name: "shared-with-pi",
	setup(bundler) {
		bundler.onResolve({ filter: /^(@earendil-works\/|typebox)/ }, ({ path }) => ({ path, namespace: "pi" }));
		// The exports are inherited, since esbuild would copy each own one for every file that imports the module.
		bundler.onLoad({ filter: /./, namespace: "pi" }, ({ path }) => ({
			contents: `module.exports = Object.create(globalThis[Symbol.for("pinion.pi-modules")][${JSON.stringify(path)}])`,
		}));
	},
};

/** Replaces a file in one step, since a running Pi may load it at any time. @param {string} path @param {string} text */
function publish(path, text) {
	if (existsSync(path) && readFileSync(path, "utf8") === text) return utimesSync(path, new Date(), new Date());
	const draft = `${path}.${process.pid}`;
	writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
	renameSync(draft, path);
}

/**
 * A Pi that started on an earlier build still loads that build's chunks, which are named by their content. They stay
 * for some days, and out of the tarball.
 * @param {string[]} current
 */
function retireOldChunks(current) {
	const old = readdirSync(dist).filter((name) => /\.c?js$/.test(name) && !current.includes(name));
	publish(join(dist, ".npmignore"), old.map((name) => `${name}\n`).join(""));
	for (const path of old.map((name) => join(dist, name)))
		if (Date.now() - statSync(path).mtimeMs > KEEP_MS) rmSync(path);
}

const common = /** @type {const} */ ({
	absWorkingDir: root,
	bundle: true,
	platform: "node",
	target: "node22",
	logLevel: "warning",
	write: false,
});

const hostAndExtension = build({
	...common,
	entryPoints: {
		extension: "node/extension.ts",
		host: "node/host/main.ts",
		trail: "node/features/trail/map/main.ts",
		embedder: "node/features/memory/embedder-process.ts",
		web: "node/features/web/server/main.ts",
	},
	// Chunks stay beside the entries, so `import.meta.dirname` is dist/ in all built code.
	outdir: "dist",
	splitting: true,
	format: "esm",
	mainFields: ["module", "main"],
	// Bundled CommonJS libraries expect it.
	define: { __filename: "import.meta.filename" },
	banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
	plugins: [withoutWinston, sharedWithPi],
});

// One CommonJS file starts sooner than ES modules do. Libraries of many small files load faster from inside it, and
// the large ones stay out, so that a command loads only its own.
const programs = build({
	...common,
	entryPoints: { nek: "node/nek/main.ts", merger: "node/workspace/merger.ts" },
	outdir: "dist",
	outExtension: { ".js": ".cjs" },
	format: "cjs",
	external: ["picomatch"],
	minifyWhitespace: true,
	mainFields: ["module", "main"],
	supported: { "dynamic-import": false },
	define: { "import.meta.filename": "__filename", "import.meta.dirname": "__dirname" },
	banner: { js: "#!/usr/bin/env node" },
});

const page = build({
	...common,
	entryPoints: { "web-page": "node/features/web/page/main.tsx" },
	outdir: "dist",
	platform: "browser",
	target: "es2023",
	format: "esm",
	minify: true,
	jsx: "automatic",
	jsxImportSource: "preact",
});

const outputFiles = (await Promise.all([hostAndExtension, programs, page])).flatMap((result) => result.outputFiles);

mkdirSync(dist, { recursive: true });
// Chunks come first, so that no entry names one that is not there yet.
const isEntry = (/** @type {{ path: string }} */ { path }) => Number(!/-[A-Z0-9]{8}\.js$/.test(path));
for (const { path, text } of outputFiles.toSorted((a, b) => isEntry(a) - isEntry(b))) publish(path, text);
retireOldChunks(outputFiles.map(({ path }) => basename(path)));
if (existsSync(join(root, "doc"))) publish(join(root, "doc/tags"), helpTags(join(root, "doc")));
