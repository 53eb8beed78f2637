// Settings in four layers: the project's file, the global file, the environment and the defaults.
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { type Consent, grantConsent, hasConsent } from "./consent.ts";
import { messageOf } from "./errors.ts";
import { upTo } from "./limits.ts";
import { displayPath } from "./paths.ts";
import { SETTING_KEYS, SETTINGS, type SettingKey, type Settings } from "./settings-table.ts";
import { type JsonObject, readState, updateState } from "./state.ts";

const MOST_MB = 1;

export type Scope = "project" | "global";
export type Origin = Scope | "environment" | "default";

/** Where a session runs. Pi's `ctx` is one. */
export interface Site {
	cwd: string;
	isProjectTrusted(): boolean;
}

/** What one layer says of a key. */
export interface Layer {
	origin: Origin;
	/** The file or variable. */
	source: string;
	value: unknown;
	/** Why the value is passed over, if it is. */
	problem?: string;
}

export interface Reading {
	values: Settings;
	/** The layers that set each key, strongest first. The first without a problem gives its value. */
	layers: Record<SettingKey, Layer[]>;
	/** An error for each file that cannot be read. */
	unreadable: string[];
	/** Those errors, and one for each value that is passed over. */
	problems: string[];
}

/** The main checkout of the repository that holds `cwd`, which its worktrees share. Outside git, `cwd` itself. */
export function projectRoot(cwd: string): string {
	for (let folder = cwd; ; folder = dirname(folder)) {
		const git = statSync(join(folder, ".git"), { throwIfNoEntry: false });
		if (git?.isFile()) {
			// A worktree's file names <main checkout>/.git/worktrees/<name>.
			const named = readFileSync(join(folder, ".git"), "utf8").replace("gitdir:", "").trim();
			const common = resolve(folder, named, "../..");
			return basename(dirname(named)) === "worktrees" && basename(common) === ".git" ? dirname(common) : folder;
		}
		if (git) return folder;
		if (folder === dirname(folder)) return cwd;
	}
}

export function settingsFile(scope: Scope, cwd: string): string {
	const json = join(scope === "global" ? homedir() : projectRoot(cwd), ".pi", "pi-config-settings.json");
	return existsSync(json) && !existsSync(`${json}c`) ? json : `${json}c`;
}

function consentTo(cwd: string, key: SettingKey, value: unknown): Consent {
	return { project: projectRoot(cwd), kind: "setting", fields: { key, value } };
}

function layerOf(key: SettingKey, origin: Origin, source: string, raw: unknown): Layer[] {
	if (raw === undefined) return [];
	const value = SETTINGS[key].parse(raw);
	if (value !== undefined) return [{ origin, source, value }];
	return [{ origin, source, value: raw, problem: `it must be ${SETTINGS[key].range}` }];
}

export function inForce(layers: Layer[]): Layer | undefined {
	return layers.find((layer) => !layer.problem);
}

/** Reads the files anew. A value that will not do falls to the next layer. */
export function readSettings(site: Site): Reading {
	const unreadable: string[] = [];
	const read = (path: string): JsonObject => {
		try {
			return readState(upTo(MOST_MB, path));
		} catch (error) {
			unreadable.push(messageOf(error));
			return {};
		}
	};
	const [projectFile, globalFile] = [settingsFile("project", site.cwd), settingsFile("global", site.cwd)];
	const [project, global] = [projectFile === globalFile ? {} : read(projectFile), read(globalFile)];
	const [projectName, globalName] = [displayPath(projectFile, site.cwd), displayPath(globalFile)];

	function layersOf(key: SettingKey): Layer[] {
		const variable = `PI_${key.toUpperCase()}`;
		const own: Layer[] = [
			...layerOf(key, "global", globalName, global[key]),
			...layerOf(key, "environment", `$${variable}`, process.env[variable] || undefined),
			{ origin: "default", source: "built in", value: SETTINGS[key].default },
		];
		const [theirs] = layerOf(key, "project", projectName, project[key]);
		if (!theirs) return own;
		const loosens = !theirs.problem && SETTINGS[key].loosens?.(theirs.value, inForce(own)?.value);
		if ((loosens || !site.isProjectTrusted()) && !hasConsent(consentTo(site.cwd, key, theirs.value))) {
			const reason = loosens ? "a project may not loosen your own setting" : "the project is not trusted";
			theirs.problem ??= `${reason}. To agree, save it with /pi-config-settings`;
		}
		return [theirs, ...own];
	}

	const entries = SETTING_KEYS.map((key) => [key, layersOf(key)] as const);
	const problems = [...unreadable];
	for (const [key, layers] of entries) {
		for (const { source, value, problem } of layers) {
			if (problem) problems.push(`${source}: ${key} = ${JSON.stringify(value)} is ignored: ${problem}.`);
		}
	}
	return {
		values: Object.fromEntries(entries.map(([key, layers]) => [key, inForce(layers)?.value])) as Settings,
		layers: Object.fromEntries(entries) as Reading["layers"],
		unreadable,
		problems,
	};
}

/** Saves the user's own choice, which therefore has their consent. Undefined removes the key. */
export async function saveSetting(scope: Scope, cwd: string, key: SettingKey, value: unknown): Promise<void> {
	await updateState(upTo(MOST_MB, settingsFile(scope, cwd)), (data) => Object.assign(data, { [key]: value }));
	if (scope === "project" && value !== undefined) await grantConsent(consentTo(cwd, key, value));
}
