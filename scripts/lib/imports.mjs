// Within node/, imports point one way: down LAYERS. A feature imports no other feature.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const LAYERS = [
	["host"],
	["extension.ts", "pinion.ts"],
	["features"],
	["nek"],
	["transcript"],
	["workspace"],
	["views"],
	["editor"],
	["code"],
	["core"],
];

/** @param {string} file */
const depthOf = (file) => LAYERS.findIndex((names) => names.includes(file.split("/")[0] ?? ""));

/** The feature that a file belongs to. Files directly in features/ are shared by all. @param {string} file */
const featureOf = (file) => /^features\/([^/]+)\//.exec(file)?.[1];

/** What is wrong with one file's imports. @param {string} file Relative to node/. @param {string} source */
export function importFaults(file, source) {
	if (depthOf(file) < 0) return [`node/${file} is in no layer`];
	const specifiers = source.matchAll(/\b(?:from|import)\s*\(?\s*"(\.{1,2}\/[^"]*)"/g);
	return [...specifiers].flatMap(([, specifier = ""]) => {
		const target = join(dirname(file), specifier);
		if (target.startsWith("../")) return [];
		if (depthOf(target) < depthOf(file)) return [`node/${file} imports node/${target}, which is in a higher layer`];
		const crosses = depthOf(target) === depthOf(file) && featureOf(target) && featureOf(target) !== featureOf(file);
		return crosses ? [`node/${file} imports node/${target}, which belongs to another feature`] : [];
	});
}

/** @param {string} folder The node/ folder. */
export function checkImports(folder) {
	const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => /\.tsx?$/.test(file));
	return files.flatMap((file) => importFaults(file, readFileSync(join(folder, file), "utf8")));
}
