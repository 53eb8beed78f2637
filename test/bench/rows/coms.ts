import { setTimeout as delay } from "node:timers/promises";
import { call } from "../../support/model.ts";

export const coms = [
	{
		rows: [15],
		minutes: 1,
		title: "from coms_send to the reply reaching the sender's model",
		subjects: ["plain Pi with pinion", "pi-config"],
		async measure(rig, subject) {
			const [sender, receiver] = [rig.pi(subject), rig.pi(subject)];
			await Promise.all([sender.say("/coms start --cname sender"), receiver.say("/coms start --cname receiver")]);
			// pi-config greets each model in a turn of its own.
			await delay(2000);
			async function exchange(word) {
				await delay(1000);
				// The sender's turn goes on while the receiver answers.
				const [first, , , last] = await rig.scriptAll(
					call("coms_send", { target: "receiver", prompt: "Hello" }),
					word,
					word,
					{ text: "ok", expects: word },
				);
				await sender.say("go");
				return (await last).at - (await first).at;
			}
			return { "ms, first message": await exchange("FIRSTREPLY"), "ms, next message": await exchange("NEXTREPLY") };
		},
	},
];
