import { expect, onTestFinished, test, vi } from "vitest";
import { completing, Kits } from "../../node/features/kit.ts";
import { createSandbox } from "../support/sandbox.ts";

const newKit = () => new Kits({ on() {} }).for();

test("a tool call passes the stages in their order, up to the first that blocks it", async () => {
	const { tools } = newKit();
	const passed = [];
	for (const stage of ["journal", "approval", "gates", "rules", "selection"]) {
		tools.check(stage, () => passed.push(stage) && { block: stage === "approval" });
	}
	expect(await tools.vet({}, {})).toEqual({ block: true });
	expect(passed).toEqual(["selection", "rules", "gates", "approval"]);
});

test("consent is no unless the user says yes, and a yes is not asked for again", async () => {
	const box = createSandbox();
	vi.stubEnv("XDG_STATE_HOME", box.home);
	onTestFinished(() => vi.unstubAllEnvs() && box.remove());
	const consent = { project: box.project, kind: "cron", fields: { task: "ls" } };
	const askChoosing = (index) => {
		const ctx = { mode: "rpc", ui: { select: async (_title, labels) => labels[index] } };
		return newKit().consent(ctx, consent, { title: "Run it?", message: "ls" });
	};
	const answers = [];
	for (const index of [undefined, 0, 1, undefined]) answers.push(await askChoosing(index));
	expect(answers).toEqual([false, false, true, true]);
});

test("an argument that is typed in full is not completed to a longer one", () => {
	const offered = (typed) => completing("list", "list-all")(typed).map(({ value }) => value);
	expect(["li", "list", "list-"].map(offered)).toEqual([["list", "list-all"], [], ["list-all"]]);
});
