// What a user does on the two pages, once their first screens are there.
import { timed } from "../rows/browser.ts";

const holds = (text) => document.querySelector("main").textContent.includes(text);
const articles = () => document.querySelectorAll("article").length;

export async function usePidash(page, rig, step) {
	await step("pidash: a prompt's answer", async () => {
		await rig.script("ANSWERED");
		await page.getByLabel("Prompt").fill("go");
		return timed(page, () => page.keyboard.press("Enter"), holds, "ANSWERED");
	});
	const scroll = () => page.locator(".transcript").evaluate((box) => box.scrollTo(0, 0));
	await step("pidash: scroll to the top", () =>
		timed(page, scroll, () => document.querySelector(".transcript").scrollTop === 0),
	);
	const earlier = page.getByText("Show earlier messages");
	// A short session is shown whole.
	if ((await earlier.count()) === 0) return;
	await step("pidash: earlier messages", async () => {
		const hasMore = (count) => document.querySelectorAll("article").length > count;
		return timed(page, () => earlier.dispatchEvent("click"), hasMore, await page.evaluate(articles));
	});
}

export async function usePidiff(page, changed, step) {
	const hasFiles = (count) => document.querySelectorAll(".file").length === count;
	const compare = page.getByLabel("Compare");
	await page.waitForFunction(hasFiles, changed);
	await step("pidiff: another comparison", async () => {
		await compare.selectOption("staged");
		await page.waitForFunction(holds, "No changes.");
		return timed(page, () => compare.selectOption("unstaged"), holds, "AFTERWARDS");
	});
	await page.waitForFunction(hasFiles, changed);
	await step("pidiff: a comment's field", async () => {
		const line = await page.locator('[aria-label^="Comment on new line"]').first().elementHandle();
		return timed(
			page,
			() => line.dispatchEvent("click"),
			() => document.querySelector("textarea"),
		);
	});
	await step("pidiff: a letter in it", async () => {
		await page.locator("textarea").focus();
		return timed(page, () => page.keyboard.press("a"), holds, "Send comments (1)");
	});
}
