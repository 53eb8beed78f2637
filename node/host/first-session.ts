// Pi's CLI opens a session before it loads extensions, and may then rewrite a damaged file or never return from it.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { resolvePath } from "../core/paths.ts";
import { readSettings } from "../core/settings.ts";
import { prepare } from "../features/repair/mend.ts";
import { reports } from "../features/repair/reports.ts";
import { knownTrust } from "./trust.ts";

/** Mends the file that Pi settles on, by whichever option, just before Pi reads it. Later ones are the extension's. */
export function mendFirstSession(): void {
	const cwd = process.cwd();
	if (!readSettings({ cwd, isProjectTrusted: () => knownTrust(cwd) ?? false }).values.repair_enable) return;
	const manager = SessionManager.prototype as unknown as { _setSessionFile(file: string, ...rest: unknown[]): void };
	const [{ open }, { _setSessionFile }] = [SessionManager, manager];
	function mend(file: string): void {
		SessionManager.open = open;
		manager._setSessionFile = _setSessionFile;
		const path = resolvePath(file, cwd);
		const report = prepare(path, cwd);
		if (report) reports.set(path, report);
	}
	// `open` reads the header first, and --continue does not go through it.
	SessionManager.open = (file, ...rest) => {
		mend(file);
		return SessionManager.open(file, ...rest);
	};
	manager._setSessionFile = function (file, ...rest) {
		mend(file);
		this._setSessionFile(file, ...rest);
	};
}
