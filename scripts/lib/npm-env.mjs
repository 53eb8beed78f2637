import { delimiter } from "node:path";

/** The environment in which the user typed `npm run`, without what npm added to it. @param {NodeJS.ProcessEnv} env */
export function beforeNpm(env) {
	if (!env.npm_lifecycle_event) return env;
	const isAdded = (/** @type {string} */ name) =>
		/^(npm_.*|INIT_CWD|NODE|COLOR)$/.test(name) || (name === "EDITOR" && env.EDITOR === "vi");
	// npm puts node_modules/.bin of each parent folder first on PATH, and node-gyp's folder last among them.
	const folders = (env.PATH ?? "").split(delimiter);
	const PATH = folders.slice(folders.findLastIndex((folder) => folder.endsWith("node-gyp-bin")) + 1).join(delimiter);
	return { ...Object.fromEntries(Object.entries(env).filter(([name]) => !isAdded(name))), PATH };
}
