// The user's yes to something that a project's files would have us run or loosen. It is kept outside the project.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { statePath } from "./paths.ts";
import { isObject, updateState } from "./state.ts";

export interface Consent {
	/** The folder whose files ask for it. */
	project: string;
	/** The kind of record, such as "cron". */
	kind: string;
	/** All of the record that decides what runs. Any change to it needs a new yes. */
	fields: unknown;
}

function fileOf({ project, kind, fields }: Consent): string {
	const sorted = (_key: string, value: unknown) =>
		isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
	const hash = createHash("sha256").update(JSON.stringify([project, kind, fields], sorted));
	return statePath("consents", `${hash.digest("hex")}.json`);
}

export function hasConsent(consent: Consent): boolean {
	return existsSync(fileOf(consent));
}

export async function grantConsent(consent: Consent): Promise<void> {
	const { project, kind } = consent;
	await updateState(fileOf(consent), (data) => Object.assign(data, { project, kind, at: new Date().toISOString() }));
}
