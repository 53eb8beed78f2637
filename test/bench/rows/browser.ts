import { execFileSync } from "node:child_process";
import { launchBrowser, stopServer } from "../../support/browser.ts";
import { commitAll } from "../../support/editing.ts";
import { PI_CLI } from "../../support/sandbox.ts";
import { now } from "../measure.ts";
import { storeSession } from "../samples.ts";

/** From an action until the frame after `isDone(argument)` holds in the page. */
export async function timed(page, act, isDone, argument) {
	const start = now();
	await act();
	await page.waitForFunction(isDone, argument);
	await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
	return now() - start;
}

/** From asking a running browser for an address until the page shows `marker`. `use` then gets the page. */
async function firstScreen(url, marker, use) {
	const browser = await launchBrowser();
	try {
		const page = await browser.newPage();
		const holds = (text) => document.querySelector("main")?.textContent.includes(text);
		const ms = await timed(page, () => page.goto(url, { waitUntil: "commit" }), holds, marker);
		await use?.(page);
		return { ms };
	} finally {
		await browser.close();
	}
}

export async function served(rig, subject, page, args, marker, use) {
	rig.box.env.PI_PIDASH_PORT = "0";
	const pi = rig.pi({ cli: [...subject.cli, ...args] });
	await pi.say(`/${page} start`);
	const [url] = /http:[^"]+/.exec(pi.lines.findLast((line) => line.includes("token=")));
	return firstScreen(url, marker, use).finally(() => stopServer(rig.box));
}

export const browser = [
	{
		rows: [17],
		title: "the first screen of a 2,000-message session; plain Pi's is its HTML export, already written",
		subjects: ["plain Pi with pinion", "plain Pi"],
		measure(rig, subject) {
			const file = storeSession(rig.box, 2000, "THE-END");
			if (subject.cli.length > 0) return served(rig, subject, "pidash", ["--session", file], "THE-END");
			const html = `${rig.box.base}/export.html`;
			execFileSync(process.execPath, [PI_CLI, "--export", file, html], { env: rig.box.env });
			return firstScreen(`file://${html}`, "THE-END");
		},
	},
	{
		rows: [17],
		title: "the first screen of a 500-file diff",
		subjects: ["plain Pi with pinion"],
		measure(rig, subject) {
			const { box } = rig;
			const writeAll = (word) => {
				const text = Array.from(
					{ length: 200 },
					(_, n) => `export const value${n} = "${n % 20 ? "same" : word}";\n`,
				).join("");
				for (let n = 0; n < 500; n++) box.write(`src/part${n % 25}/file${n}.ts`, text);
			};
			writeAll("before");
			commitAll(box);
			writeAll("AFTERWARDS");
			return served(rig, subject, "pidiff", [], "AFTERWARDS");
		},
	},
];
