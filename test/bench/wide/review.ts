// A review of one turn's changes, from the chat or from a Pi that is linked to Neovim.
import { bash } from "../../support/editing.ts";
import { gone, NORMAL } from "./driver.ts";
import { replacing } from "./project.ts";

export async function review(driver, { files, changed }) {
	const { nvim, step, press, keys, isChat } = driver;
	const home = await nvim.lua("return vim.api.nvim_get_current_win()");
	const goHome = () => keys(`${NORMAL}:cclose | call win_gotoid(${home})<CR>${isChat ? "" : "i"}`);
	/** Runs `:Pi review {words}`, on the first hunk if `isOnHunk`. */
	const act = (words, outcome, isOnHunk) =>
		step(`review ${words}`, () =>
			press(`${NORMAL}${isOnHunk ? ":silent cfirst<CR>" : ""}:Pi review ${words}`, "<CR>", outcome),
		);
	const [kept, reverted] = [/Kept [\d,]+ changes?; \w+/, /Reverted [\d,]+ changes?; \w+/];

	await driver.command("nvim-changed-files", /changed files, against/);
	await goHome();
	await driver.run(bash(replacing("same", "equal", files, Math.max(changed, 4))));
	await driver.command(isChat ? "review" : "nvim-review", /Pi review: /, "review");
	await step("review ]h", () => press(`${NORMAL}:silent cfirst<CR>`, "]h"));
	await act("keep", kept, true);
	await act("revert", reverted, true);
	await act("keep file", kept, true);
	await act("revert file", reverted, true);
	await act("diff", /before/, true);
	await keys("\\d");
	await act("comment Why?", /1 comment|; +Why/, true);
	await step("review send", () => driver.ask("", `${NORMAL}:Pi review send`));
	await act("session", /Pi review: /);
	await act("close", gone(/Pi review: /));
	await keys(`${NORMAL}:Pi review<CR>`);
	await act("revert all", reverted);
	await act("undo", /Undid the revert/);
	await keys(`${NORMAL}:Pi review<CR>`);
	await act("keep all", kept);
	await goHome();
}
