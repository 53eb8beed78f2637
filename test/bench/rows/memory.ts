import { setTimeout as delay } from "node:timers/promises";
import { median, now } from "../measure.ts";
import { filler } from "../memory/entries.ts";

const PROMPTS = [
	"Why is the export worker slow?",
	"Add a field to the billing form",
	"Who changed the login handler and its tests?",
];

/** The time from a prompt to its request in a new Pi: for the first, and the median of the next three. */
async function toRequest(rig, subject) {
	const pi = rig.pi(subject);
	await delay(3000);
	const times = [];
	for (const prompt of ["Where do uploads go?", ...PROMPTS]) {
		const { asked } = await rig.script("ok");
		const start = now();
		await pi.say(prompt);
		times.push((await asked).at - start);
		await delay(300);
	}
	return [times[0], median(times.slice(1))];
}

export const memory = [
	{
		rows: [16],
		title: "what recall from 10,000 memories adds to a prompt",
		subjects: ["plain Pi with pinion", "pi-config"],
		async measure(rig, subject) {
			const [firstWithout, without] = await toRequest(rig, subject);
			rig.box.write(".pi/memory/topics/completions.md", filler(10_000));
			const [first, next] = await toRequest(rig, subject);
			return { "ms, first prompt": first - firstWithout, "ms, later prompts": next - without };
		},
	},
];
