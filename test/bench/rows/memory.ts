import { setTimeout as delay } from "node:timers/promises";
import { median, now } from "../measure.ts";
import { filler } from "../memory/entries.ts";

const PROMPTS = [
	"Why is the export worker slow?",
	"Add a field to the billing form",
	"Who changed the login handler and its tests?",
];
const LONG =
	"Please refactor the billing service so that the export worker no longer reads the cache directly, add tests for the order queue, fix the crash in the admin page and document the email client config";

/** The time from a prompt to its request in a new Pi: for the first, the median of the next three, and a long one. */
async function toRequest(rig, subject, expects) {
	const pi = rig.pi(subject);
	await delay(3000);
	const times = [];
	for (const prompt of ["Where does the upload queue go?", ...PROMPTS, LONG]) {
		const { asked } = await rig.script({ text: "ok", expects });
		const start = now();
		await pi.say(prompt);
		times.push((await asked).at - start);
		await delay(300);
	}
	return [times[0], median(times.slice(1, -1)), times.at(-1)];
}

export const memory = [
	{
		rows: [16],
		title: "what recall from 10,000 memories adds to a prompt",
		subjects: ["plain Pi with pinion", "pi-config"],
		async measure(rig, subject) {
			const [firstWithout, without, longWithout] = await toRequest(rig, subject);
			rig.box.write(".pi/memory/topics/completions.md", filler(10_000));
			// pi-config may recall nothing, since its embedding model is not there.
			const [first, next, long] = await toRequest(rig, subject, subject.settings ? undefined : " in sprint ");
			return {
				"ms, first prompt": first - firstWithout,
				"ms, later prompts": next - without,
				"ms, a long prompt": long - longWithout,
			};
		},
	},
];
