// Saved tool selections, in the forms that Pi's WebUI shares.
import { homedir } from "node:os";
import { join } from "node:path";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { upTo } from "../../core/limits.ts";
import { resolvePath } from "../../core/paths.ts";
import { isObject, type JsonObject, readState, updateState } from "../../core/state.ts";

/** The names of the tools that are allowed. Undefined inherits. */
export type Names = string[] | undefined;

export interface ModelName {
	provider: string;
	id: string;
}

export const SESSION_ENTRY = "webui-tools-config";
const VERSION = 8;
const LOCK = { timeout: 2000, lockName: "resource settings lock" };
const MOST = { megabytes: 16, profiles: 512, name: 256, provider: 160, modelId: 512 };

function defaultsFile(): string {
	const named = process.env.PI_WEBUI_SETTINGS_FILE?.trim();
	return upTo(
		MOST.megabytes,
		named ? resolvePath(named, process.cwd()) : join(homedir(), ".pi", "webui", "settings.json"),
	);
}

const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
const nameOf = (value: unknown, most: number): string => (typeof value === "string" ? value.trim().slice(0, most) : "");

function namesOf(value: unknown): Names {
	return Array.isArray(value) ? [...new Set(value.map((name) => nameOf(name, MOST.name)))].filter(Boolean) : undefined;
}

function profilesOf(defaults: JsonObject): unknown[] {
	return Array.isArray(defaults.modelProfiles) ? defaults.modelProfiles : [];
}

function isProfileOf(model: ModelName, profile: unknown): boolean {
	const { provider, modelId } = objectOf(profile);
	return nameOf(provider, MOST.provider) === model.provider && nameOf(modelId, MOST.modelId) === model.id;
}

/** Of two profiles for one model, the later counts. */
function profileOf(defaults: JsonObject, model: ModelName): JsonObject {
	const counted = profilesOf(defaults).slice(0, MOST.profiles);
	return objectOf(counted.findLast((profile) => isProfileOf(model, profile)));
}

export function readDefaults(model: ModelName | undefined): { global: Names; model: Names } {
	const defaults = objectOf(readState(defaultsFile()).resourceDefaults);
	const selectionIn = (holder: JsonObject) => namesOf(objectOf(holder.tools).enabledTools);
	return { global: selectionIn(defaults), model: model && selectionIn(profileOf(defaults, model)) };
}

function setProfile(defaults: JsonObject, model: ModelName, names: Names): void {
	const old = profileOf(defaults, model);
	const skills = { enabledSkills: null, ...objectOf(old.skills) };
	const tools = { ...objectOf(old.tools), enabledTools: names ?? null };
	const profile = { ...old, provider: model.provider, modelId: model.id, tools, skills };
	const kept = names || Array.isArray(skills.enabledSkills) ? [profile] : [];
	const profiles = profilesOf(defaults).flatMap((each) => {
		if (each === old) return kept;
		return isProfileOf(model, each) ? [] : [each];
	});
	if (kept.length > 0 && !profiles.includes(profile)) {
		if (profiles.length >= MOST.profiles) throw new Error(`At most ${MOST.profiles} models can have a profile.`);
		profiles.push(profile);
	}
	defaults.modelProfiles = profiles;
}

/** Saves a model's selection or, with no model, the global one. */
export async function saveDefault(model: ModelName | undefined, names: Names): Promise<void> {
	const change = (data: JsonObject) => {
		data.version = Math.max(VERSION, Number.isInteger(data.version) ? Number(data.version) : 0);
		const defaults = objectOf(data.resourceDefaults);
		data.resourceDefaults = defaults;
		if (model) setProfile(defaults, model, names);
		else defaults.tools = { ...objectOf(defaults.tools), enabledTools: names ?? null };
	};
	await updateState(defaultsFile(), change, LOCK);
}

/** The data of the last custom entry of a type on a branch. */
export function lastEntry(branch: SessionEntry[], type: string): JsonObject {
	const entry = branch.findLast((each) => each.type === "custom" && each.customType === type);
	return objectOf(entry?.type === "custom" && entry.data);
}

export function sessionSelection(branch: SessionEntry[]): Names {
	const { version, mode, enabledTools } = lastEntry(branch, SESSION_ENTRY);
	const pins = mode === undefined || (version === 2 && mode === "explicit");
	return pins ? namesOf(enabledTools) : undefined;
}

export function sessionEntry(names: Names): JsonObject {
	return names ? { version: 2, mode: "explicit", enabledTools: names } : { version: 2, mode: "inherit" };
}
