// Installs the host for a plugin manager's bare clone, which it never writes to. lua/pinion/install.lua runs it, and
// shows its output as progress. Below --data:
//   versions/<id>/        one build of the plugin; users/ names the processes that have used it
//   dependencies/<key>/   node_modules, shared by the versions that have the same lock file
//   tools/node/           conda-forge's Node, when the user's is too old
//   nodes/<id>            a link to the Node that was chosen
import {
	cpSync,
	existsSync,
	mkdirSync,
	readdirSync,
	realpathSync,
	renameSync,
	rmSync,
	statSync,
	symlinkSync,
	writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { build, dependencyKey, installDependencies } from "./lib/packages.mjs";
import { isRunning, main, root, SetupError, withLock } from "./lib/system.mjs";
import { describeNeed, ensureTools, isNewEnough } from "./lib/tools.mjs";

/** How long built code stays after its last known use, for a detached host that may still load it. */
const KEEP_MS = 7 * 24 * 60 * 60 * 1000;

const MANIFESTS = ["package.json", "package-lock.json"];

/** @param {string} path */
const remove = (path) => rmSync(path, { recursive: true, force: true });

/** @param {string} folder */
const childrenOf = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);

/**
 * Makes `folder` whole or not at all, from copies of some of the plugin's files.
 * @param {string} folder
 * @param {string[]} names
 * @param {(draft: string) => Promise<void>} complete
 */
async function create(folder, names, complete) {
	const draft = `${folder}.${process.pid}.draft`;
	try {
		mkdirSync(draft, { recursive: true });
		for (const name of names.filter((name) => existsSync(join(root, name))))
			cpSync(join(root, name), join(draft, name), { recursive: true, dereference: true });
		await complete(draft);
		remove(folder);
		renameSync(draft, folder);
	} finally {
		remove(draft);
	}
}

/** @param {string} node @param {string} data @param {string} version */
async function buildVersion(node, data, version) {
	const modules = join(data, "dependencies", dependencyKey(root), "node_modules");
	if (!existsSync(modules))
		await create(dirname(modules), MANIFESTS, (draft) => installDependencies(node, draft, { dev: false }));
	// An unpacked tarball has a build and no sources.
	const hasSources = existsSync(join(root, "node/extension.ts"));
	await create(version, [...MANIFESTS, "node", "rplugin", hasSources ? "scripts" : "dist"], async (draft) => {
		symlinkSync(modules, join(draft, "node_modules"));
		mkdirSync(join(draft, "users"));
		writeFileSync(join(draft, "users", String(process.ppid)), "");
		if (hasSources) await build(node, draft);
	});
}

/** @param {string} version */
function isInUse(version) {
	const users = join(version, "users");
	if (version.endsWith(".draft") || !existsSync(users)) return false;
	return readdirSync(users).some(
		(pid) => Date.now() - statSync(join(users, pid)).mtimeMs < KEEP_MS || isRunning(Number(pid)),
	);
}

/** @param {string} data */
function prune(data) {
	for (const version of childrenOf(join(data, "versions"))) if (!isInUse(version)) remove(version);
	const links = childrenOf(join(data, "versions")).map((version) => join(version, "node_modules"));
	const needed = links.filter((link) => existsSync(link)).map((link) => dirname(realpathSync(link)));
	for (const folder of childrenOf(join(data, "dependencies")))
		if (!needed.includes(realpathSync(folder))) remove(folder);
}

/** The Node that runs this script, or a newer one if we may choose. @param {string} data @param {boolean} mayChoose */
async function chooseNode(data, mayChoose) {
	if (isNewEnough("node", process.versions.node)) return process.execPath;
	if (!mayChoose) throw new SetupError(`pinion.nvim needs ${describeNeed("node", process.execPath)}`);
	const { node } = await ensureTools(["node"], join(data, "tools"));
	return node;
}

// Neovim may quit meanwhile. The installation then finishes unseen, ready for its next start.
process.stdout.on("error", () => {});

await main(async () => {
	const text = /** @type {const} */ ({ type: "string" });
	const { values } = parseArgs({ options: { data: text, "link-node": text, build: text } });
	const { data, "link-node": link, build: version } = values;
	if (!data) throw new SetupError("Usage: install.mjs --data FOLDER [--link-node LINK] [--build FOLDER]");
	const node = await chooseNode(data, link !== undefined);
	await withLock(join(data, "lock"), async () => {
		if (link) {
			mkdirSync(dirname(link), { recursive: true });
			remove(link);
			symlinkSync(node, link);
		}
		if (version && !existsSync(join(version, "node_modules"))) {
			await buildVersion(node, data, version);
			prune(data);
		}
	});
	return 0;
});
