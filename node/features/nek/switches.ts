import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { upTo } from "../../core/limits.ts";
import { inForce, readSettings, type Site } from "../../core/settings.ts";
import { isObject, readState } from "../../core/state.ts";

const MOST_MB = 1;

export type HostedName = "web" | "image";

export interface Switch {
	isOn: boolean;
	/** Whether only the project's nekopi.json turns it on, which needs the user's yes. */
	needsConsent?: boolean;
	/** Why a nekopi.json could not be read. */
	problem?: unknown;
}

function enabledIn(folder: string, name: HostedName): boolean | undefined {
	const section = readState(upTo(MOST_MB, join(folder, "nekopi.json")))[name];
	return isObject(section) && typeof section.enabled === "boolean" ? section.enabled : undefined;
}

/** Whether `nek web` or `nek image` is on: by our setting if it is set anywhere, else by NekoPi's files. */
export function hostedSwitch(name: HostedName, site: Site): Switch {
	const setting = inForce(readSettings(site).layers[`nek_${name}`]);
	if (setting?.origin !== "default") return { isOn: setting?.value === true };
	try {
		const own = enabledIn(getAgentDir(), name) ?? false;
		const theirs = site.isProjectTrusted() ? enabledIn(join(site.cwd, ".pi"), name) : undefined;
		return { isOn: theirs ?? own, needsConsent: theirs && !own };
	} catch (problem) {
		return { isOn: false, problem };
	}
}
