// Bundles node/ into dist/. It runs as `prepare`, where neither Pi nor the dev dependencies need be installed.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = dirname(dirname(fileURLToPath(import.meta.url)));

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
		bundler.onLoad({ filter: /./, namespace: "pi" }, ({ path }) => ({
			contents: `module.exports = globalThis[Symbol.for("pinion.pi-modules")][${JSON.stringify(path)}]`,
		}));
	},
};

rmSync(`${root}/dist`, { recursive: true, force: true });
await build({
	absWorkingDir: root,
	entryPoints: { extension: "node/extension.ts", host: "node/host/main.ts" },
	// Chunks stay beside the entries, so `import.meta.dirname` is dist/ in all built code.
	outdir: "dist",
	bundle: true,
	splitting: true,
	format: "esm",
	platform: "node",
	target: "node22",
	mainFields: ["module", "main"],
	banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
	plugins: [withoutWinston, sharedWithPi],
	logLevel: "warning",
});
