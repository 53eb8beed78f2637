// Project trust, decided in the order of Pi's CLI: an extension, the saved decision, the setting, the user.
import { dirname } from "node:path";
import {
	getAgentDir,
	hasTrustRequiringProjectResources,
	type LoadExtensionsResult,
	type ProjectTrustContext,
	type ProjectTrustEventResult,
	ProjectTrustStore,
	type SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { displayPath } from "../core/paths.ts";

type Dialogs = ProjectTrustContext["ui"];

/** What holds for each folder until the host ends. */
const decided = new Map<string, boolean>();
const store = (): ProjectTrustStore => new ProjectTrustStore(getAgentDir());

/** A folder's trust, if nobody needs to be consulted about it. */
export function knownTrust(cwd: string): boolean | undefined {
	return decided.get(cwd) ?? (hasTrustRequiringProjectResources(cwd) ? undefined : (store().get(cwd) ?? true));
}

/** Asks the user, saves the answer unless it is only for now, and returns it. */
export async function askAboutTrust(cwd: string, dialogs: Dialogs): Promise<boolean | undefined> {
	const parent = dirname(cwd);
	const answers: Record<string, { trusted: boolean; saved?: Record<string, boolean | null> }> = {
		Trust: { trusted: true, saved: { [cwd]: true } },
		[`Trust all of ${displayPath(parent)}`]: { trusted: true, saved: { [parent]: true, [cwd]: null } },
		"Trust until Neovim quits": { trusted: true },
		"Do not trust": { trusted: false, saved: { [cwd]: false } },
		"Do not trust, and ask again next time": { trusted: false },
	};
	const question = `Trust this folder?\n${cwd}\n\nIf you do, Pi loads its settings, installs its packages and runs its extensions.`;
	const answer = answers[(await dialogs.select(question, Object.keys(answers))) ?? ""];
	if (!answer) return undefined;
	if (answer.saved) store().setMany(Object.entries(answer.saved).map(([path, decision]) => ({ path, decision })));
	decided.set(cwd, answer.trusted);
	return answer.trusted;
}

async function askExtensions(cwd: string, loaded: LoadExtensionsResult, dialogs: () => Promise<Dialogs>) {
	for (const handler of loaded.extensions.flatMap((extension) => extension.handlers.get("project_trust") ?? [])) {
		const ui = await dialogs();
		try {
			const answer = await handler({ type: "project_trust", cwd }, { cwd, mode: "tui", hasUI: true, ui });
			const { trusted, remember } = answer as ProjectTrustEventResult;
			if (trusted === "undecided") continue;
			if (remember) store().set(cwd, trusted === "yes");
			return trusted === "yes";
		} catch (error) {
			ui.notify(`An extension failed to decide on trust: ${error}`, "warning");
		}
	}
	return undefined;
}

export async function decideTrust(
	cwd: string,
	settings: SettingsManager,
	loaded: LoadExtensionsResult,
	dialogs: () => Promise<Dialogs>,
): Promise<boolean> {
	const trusted =
		(await askExtensions(cwd, loaded, dialogs)) ??
		store().get(cwd) ??
		{ always: true, never: false, ask: undefined }[settings.getDefaultProjectTrust()] ??
		(await askAboutTrust(cwd, await dialogs())) ??
		false;
	decided.set(cwd, trusted);
	return trusted;
}
