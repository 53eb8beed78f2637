// What asks the user something: each is timed until its question shows.
import { call } from "../../support/model.ts";

const options = ["Air", "Rail", "Road", "Sea"];
const question = (n) => ({
	id: `q${n}`,
	type: "radio",
	prompt: `How does lot ${n} travel?`,
	options: options.map((label) => ({ value: label, label })),
});
const form = { title: "Shipping", questions: [1, 2, 3, 4, 5].map(question) };

export async function questions(driver) {
	const { rig, step, shown, close, command, key } = driver;
	const { box } = rig;
	await step("ask_user", () => shown(call("ask_user", { question: "Which way?", options }), /Rail/));
	await key("ask_user: answer", "<CR>");
	await step("ask_rich_questions", () => shown(call("ask_rich_questions", form), /lot 1 travel/));
	await close();

	const settings = `${box.home}/.pi/pi-config-settings.json`;
	box.write(settings, { approval: "edits" });
	const text = box.read("long.ts");
	const content = text.replaceAll("+ 1", "+ 2");
	await step("approval of a large edit", () => shown(call("write", { path: "long.ts", content }), /Allow this edit/));
	await key("approval: allow", driver.isChat ? "y" : "<CR>", () => box.read("long.ts") === content);
	box.write(settings, {});
	box.write("long.ts", text);

	await command("rich-questions config", /Rich questions setup/);
	await driver.keys("<CR>");
	await rig.script(JSON.stringify(form));
	await command("rich-questions", /lot 1 travel/);
	await close();
}
