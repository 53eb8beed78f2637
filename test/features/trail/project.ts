import { onTestFinished, vi } from "vitest";
import { print } from "../../../node/features/trail/answers.ts";
import { withStore } from "../../../node/features/trail/map/store.ts";
import { update } from "../../../node/features/trail/map/update.ts";
import { createSandbox } from "../../support/sandbox.ts";

/** A project with these files, indexed in this process. */
export async function indexed(files) {
	const box = createSandbox();
	vi.stubEnv("XDG_STATE_HOME", `${box.home}/state`);
	onTestFinished(() => box.remove());
	for (const [path, text] of Object.entries(files)) box.write(path, text);
	const root = box.project;
	const sync = (job = {}) => update(root, job);
	await sync();
	const read = (use) => withStore(root, use);
	return { ...box, root, sync, read, text: (ask) => print(read(ask), root, root) };
}

export const SHOP = {
	"src/billing/invoice.ts": `import { roundCents } from "../money.ts";

/** Adds up the lines of an order, with tax. */
export function computeInvoiceTotal(lines: number[]): number {
	return roundCents(lines.reduce((a, b) => a + b, 0));
}
`,
	"src/money.ts": "export function roundCents(amount: number) {\n\treturn Math.round(amount);\n}\n",
	"src/mail.ts": "// Sends a message again after a failure.\nexport function retryDelivery() {}\n",
	"README.md": "# Shop\nroundCents is documented here.\n",
};
