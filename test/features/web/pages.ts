import { afterAll, expect, onTestFinished, test } from "vitest";
import { BROWSER, launchBrowser, stopServer } from "../../support/browser.ts";
import { world } from "../../support/world.ts";

const isSkipped = !BROWSER && !process.env.CI;
if (isSkipped) process.stderr.write("The browser tests are SKIPPED: install Chromium, or set PINION_CHROMIUM.\n");
export const browserTest = test.skipIf(isSkipped);

let browser = null;
afterAll(() => browser?.close());

export const LINK = /http:\/\/127\S+token=\S+/;

/** A world whose server takes any free port. */
export async function webWorld(options) {
	const scene = await world(options);
	scene.box.env.PI_PIDASH_PORT = "0";
	onTestFinished(() => stopServer(scene.box));
	return scene;
}

/** Opens a link. Any script error or broken content policy fails the test. `sees` waits for text. */
export async function visit(link) {
	browser ??= await launchBrowser();
	const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
	const errors = [];
	page.on("pageerror", (error) => errors.push(error.message));
	page.on("console", (message) => /Content Security/.test(message.text()) && errors.push(message.text()));
	onTestFinished(async () => {
		await page.close();
		expect(errors).toEqual([]);
	});
	await page.goto(link);
	return Object.assign(page, {
		sees: (text, where = "body") => expect.poll(() => page.locator(where).innerText()).toMatch(text),
		press: (name) =>
			page
				.getByRole("button", { name, exact: typeof name === "string" })
				.first()
				.click(),
		/** Checks that nothing overflows a phone. PINION_SCREENSHOTS names a folder for pictures of both sizes. */
		async look(name) {
			for (const [colorScheme, width] of [
				["dark", 390],
				["light", 1280],
			]) {
				await page.emulateMedia({ colorScheme });
				await page.setViewportSize({ width, height: 800 });
				expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
				const folder = process.env.PINION_SCREENSHOTS;
				if (folder) await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
			}
		},
	});
}
