/** Collects the figures of one interface. A step that fails is named at once, and gets none. */
export function recorder(where) {
	const figures = {};
	async function step(label, measure) {
		try {
			const ms = await measure();
			if (!Number.isFinite(ms)) throw new Error("Nothing was drawn");
			figures[label] = ms;
		} catch (error) {
			process.stdout.write(`${label} failed in ${where}: ${error.message.split("\n")[0].slice(0, 200)}\n`);
			process.exitCode = 1;
		}
	}
	return { figures, step };
}
