import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const candidates = [
	...process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name))),
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/** The browser's path, if there is one. */
export const BROWSER = process.env.PINION_CHROMIUM ?? candidates.find(existsSync);

export function launchBrowser() {
	if (!BROWSER) throw new Error("There is no Chromium on PATH. Install it, or set PINION_CHROMIUM.");
	const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
	return chromium.launch({ executablePath: BROWSER, args });
}

/** Ends the server that a sandbox has started, which outlives its sessions. */
export function stopServer(box, signal = "SIGTERM") {
	const file = join(box.home, ".local/state/pinion/web/server.json");
	if (existsSync(file)) process.kill(JSON.parse(readFileSync(file, "utf8")).pid, signal);
}
