// Installing our npm dependencies, and building with them.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { envWith, findPrograms, SetupError, step } from "./system.mjs";

/** The file that says what `folder` installs. npm leaves the lock file out of a tarball. @param {string} folder */
const listOf = (folder) =>
	join(folder, existsSync(join(folder, "package-lock.json")) ? "package-lock.json" : "package.json");

/** Changes when the dependencies of the package in `folder` do, or the kind of machine. @param {string} folder */
export function dependencyKey(folder) {
	const hash = createHash("sha256").update(readFileSync(listOf(folder)));
	return hash.update(`${process.platform} ${process.arch}`).digest("hex").slice(0, 16);
}

/**
 * Installs the locked dependencies of the package in `folder`, changing only those that differ.
 * @param {string} node
 * @param {string} folder
 * @param {{ dev: boolean }} options
 */
export async function installDependencies(node, folder, { dev }) {
	const npm = [join(dirname(node), "npm"), ...findPrograms("npm")].find((path) => existsSync(path));
	if (!npm)
		throw new SetupError("npm is not on PATH. Install it (it comes with Node: https://nodejs.org) and try again.");
	const about = {
		doing: "Installing Pi and the other dependencies with npm",
		advice: "Check the network and npm's proxy and registry settings, and try again.",
		cwd: folder,
		env: envWith(node),
	};
	// These hold whatever the user's .npmrc says: Pi is a peer, and native code comes in optional packages.
	const kinds = [dev ? "--include=dev" : "--omit=dev", "--include=peer", "--include=optional", "--no-legacy-peer-deps"];
	const quiet = ["--no-save", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
	const network = ["--prefer-offline", "--fetch-retry-mintimeout=1000", "--fetch-retry-maxtimeout=4000"];
	await step(about, npm, ["install", "--prefix", folder, ...kinds, ...quiet, ...network]);
}

/** @param {string} node @param {string} folder */
export function build(node, folder) {
	const about = { doing: "Building pinion.nvim", advice: "Correct the error below, or update the plugin." };
	return step(about, node, [join(folder, "scripts/build.mjs")]);
}

/** Whether npm's record of `folder`'s node_modules has all that the lock file requires. @param {string} folder */
export function hasDependencies(folder) {
	/** @param {string} file @returns {Record<string, { version: string, optional?: boolean }>} */
	const packagesIn = (file) =>
		existsSync(join(folder, file)) ? JSON.parse(readFileSync(join(folder, file), "utf8")).packages : {};
	const installed = packagesIn("node_modules/.package-lock.json");
	return Object.entries(packagesIn("package-lock.json")).every(
		([path, { version, optional }]) =>
			path === "" || (installed[path] ? installed[path].version === version : optional),
	);
}
