// Bundles node/ into dist/. It runs as `prepare`, where neither Pi nor the dev dependencies need be installed.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { helpTags } from "./lib/help-tags.mjs";
import { root } from "./lib/system.mjs";

const dist = join(root, "dist");

/** `neovim` loads a logging library (25 ms) that it never uses when given a logger. @type {import("esbuild").Plugin} */
const withoutWinston = {
	name: "without-winston",
	setup(bundler) {
		bundler.onLoad({ filter: /node_modules[\\/]winston[\\/]/ }, () => ({ contents: "module.exports = {}" }));
	},
};

/**
 * `vscode-jsonrpc` loads `crypto` (5 ms) to make names that nek never asks for.
 * @type {import("esbuild").Plugin}
 */
const cryptoAtFirstUse = {
	name: "crypto-at-first-use",
	setup(bundler) {
		bundler.onResolve({ filter: /^crypto$/ }, ({ path }) => ({ path, namespace: "late" }));
		bundler.onLoad({ filter: /./, namespace: "late" }, () => ({
			contents: 'module.exports = new Proxy({}, { get: (_, name) => require("node:crypto")[name] })',
		}));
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
	const draft = `${path}.${process.pid}`;
	writeFileSync(draft, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
	renameSync(draft, path);
}

/**
 * V8 keeps a source with one wide character at two bytes for each. esbuild leaves those in comments and patterns.
 * @param {string} text
 */
const narrowed = (text) =>
	text.replace(/[\u0100-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);

const common = /** @type {const} */ ({
	absWorkingDir: root,
	bundle: true,
	platform: "node",
	target: "node22",
	logLevel: "warning",
	write: false,
});

// One CommonJS file starts sooner than ES modules do. What is imported at first use still runs only then.
const commonJs = /** @type {const} */ ({
	...common,
	outdir: "dist",
	outExtension: { ".js": ".cjs" },
	format: "cjs",
	supported: { "dynamic-import": false },
	define: { "import.meta.filename": "__filename", "import.meta.dirname": "__dirname" },
});
const mainFields = ["module", "main"];

const hostAndExtension = build({
	...commonJs,
	entryPoints: { extension: "node/extension.ts", host: "node/host/main.ts", "warm-load": "node/core/warm-load.ts" },
	mainFields,
	plugins: [withoutWinston, sharedWithPi],
});

const helpers = build({
	...common,
	entryPoints: {
		trail: "node/features/trail/map/main.ts",
		embedder: "node/features/memory/embedder-process.ts",
		web: "node/features/web/server/main.ts",
	},
	outdir: "dist",
	format: "esm",
	mainFields,
	// Bundled CommonJS libraries expect it.
	define: { __filename: "import.meta.filename" },
	banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
	plugins: [withoutWinston, sharedWithPi],
});

// Libraries of many small files load faster from inside the bundle, and the large ones stay out, so that a command
// loads only its own.
const programs = build({
	...commonJs,
	entryPoints: { nek: "node/nek/main.ts", merger: "node/workspace/merger.ts" },
	external: ["picomatch"],
	minifyWhitespace: true,
	mainFields,
	banner: { js: "#!/usr/bin/env node" },
	plugins: [cryptoAtFirstUse],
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

const outputFiles = (await Promise.all([hostAndExtension, helpers, programs, page])).flatMap(
	(result) => result.outputFiles,
);

mkdirSync(dist, { recursive: true });
for (const { path, text } of outputFiles) publish(path, path.endsWith("js") ? narrowed(text) : text);
const built = outputFiles.map(({ path }) => basename(path));
for (const name of readdirSync(dist)) if (name.endsWith("js") && !built.includes(name)) rmSync(join(dist, name));
if (existsSync(join(root, "doc"))) publish(join(root, "doc/tags"), helpTags(join(root, "doc")));
