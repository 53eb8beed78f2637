import { setTimeout as delay } from "node:timers/promises";
import { call } from "../../support/model.ts";
import { family, residentMegabytes, visible } from "../measure.ts";
import { warm } from "../subjects.ts";
import { plainPi } from "./starting.ts";

const CHILDREN = 32;
const load = call("tool_search", { query: "subagent" });
const batch = { name: "subagent", args: { async: true, tasks: Array(8).fill({ agent: "worker", task: "Wait" }) } };

/** A peer that starts a Pi for each child, measured with one. */
async function childProcess(rig, subject) {
	const pi = rig.pi(subject);
	const single = call("subagent", { agent: "worker", task: "CHILDTASK", cwd: rig.box.project, estimatedSeconds: 1 });
	const [parent, child] = await rig.scriptAll(single, { text: ["Waiting", 60_000], expects: "CHILDTASK" });
	await pi.say("go");
	const ms = (await child).at - (await parent).at;
	return { ms, MB: residentMegabytes(pi.pid) - family(pi.pid)[0].rss / 1024 };
}

export const agents = [
	{
		rows: [14],
		title: "a subagent call to the child's first request, and memory for each of 32 children; or a new Pi",
		subjects: ["pinion", "plain Pi", "pi-config"],
		async measure(rig, subject) {
			if (subject.cli?.length > 0) return childProcess(rig, subject);
			if (subject.cli) {
				const { ms, megabytes } = await plainPi(rig, subject);
				return { ms, MB: megabytes };
			}
			rig.box.write(`${rig.box.home}/.pi/pi-config-settings.json`, { async_max_concurrent: CHILDREN });
			const nvim = await warm(rig, subject);
			const single = call("subagent", { agent: "worker", task: "Answer", estimatedSeconds: 1 });
			const [, parent, child] = await rig.scriptAll(load, single, "Answered", "FINISHED");
			await nvim.keys("go<CR>");
			await visible(nvim, "FINISHED");
			const ms = (await child).at - (await parent).at;
			await delay(2000);
			const before = residentMegabytes(nvim.pid);
			const waiting = Array(CHILDREN + 1).fill({ text: ["Waiting", 60_000] });
			const requests = await rig.scriptAll({ calls: Array(CHILDREN / 8).fill(batch) }, ...waiting);
			await nvim.keys("more<CR>");
			await Promise.all(requests);
			await delay(500);
			return { ms, MB: (residentMegabytes(nvim.pid) - before) / CHILDREN };
		},
	},
];
