// The subcommands of :Pi that belong to the editor.
import { gone, NORMAL } from "./driver.ts";

const ANSWER = "STILLHERE";

export async function subcommands({ nvim, step, press, keys, shown, ask, clearDraft }) {
	const answer = new RegExp(ANSWER);
	const ex = (label, line, outcome, last = "<CR>") => step(label, () => press(`${NORMAL}:${line}`, last, outcome));
	await keys(`${NORMAL}:tabfirst<CR>`);
	await shown({ text: [ANSWER, 3_600_000] }, answer);
	await ex(":Pi abort", "Pi abort", /[Aa]borted|[Ss]topped/);
	await ex(":Pi, hiding", "Pi", gone(answer));
	await ex(":Pi, showing", "Pi", answer);
	await ex(":%Pi", "call win_gotoid(bufwinid('long.ts'))<CR>:%Pi", /```/);
	await clearDraft();
	await ex(":Pi <Tab>", "Pi re", /restart/, "<Tab>");
	await keys("<C-c>");
	await ex(":Pi log", "Pi log", /\.log/);
	await keys(":close<CR>");
	const hostPid = () => nvim.lua('return (require("pinion.host").address())');
	const before = await hostPid();
	await step(":Pi restart, to the next request", async () => {
		const ms = await ask("", `${NORMAL}:Pi restart`, `<CR>${NORMAL}:Pi prompt go<CR>`);
		if ((await hostPid()) === before) throw new Error("The host is the same");
		return ms;
	});
	const pid = await hostPid();
	try {
		await ex(":Pi detach", "Pi detach", /goes on without/);
		await ex(":Pi attach", "Pi attach", answer);
		await ex(":Pi terminal", "Pi terminal", /%\/\d+k/);
	} finally {
		// If attaching failed, the host would outlive Neovim.
		process.kill(pid);
	}
}
