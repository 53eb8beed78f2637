// The manual's reference is made here, from a running Pi. `npm test -- reference --update` rewrites it.
import { expect, test } from "vitest";
import { world } from "../support/world.ts";

const LISTER = `import { writeFileSync } from "node:fs";
export default (pi) => pi.registerCommand("list", { handler: () => writeFileSync("all.json", JSON.stringify([pi.getCommands(), pi.getAllTools()])) });`;

const wrapped = (text) =>
	text
		.replace(/\s+/g, " ")
		.match(/\S.{0,69}(?=\s|$)|\S+/g)
		.map((line) => `\t${line}\n`)
		.join("");
const section = (title, tag, entries) =>
	`${"=".repeat(78)}\n${title.padEnd(76 - tag.length)}*${tag}*\n\n${entries.join("")}\n`;

function toolEntry({ name, description, parameters: { properties = {}, required = [] } }) {
	const names = Object.keys(properties).map((key) => (required.includes(key) ? key : `[${key}]`));
	return `${name}\n${wrapped(description.split(/(?<=\.)\s/)[0])}${names.length > 0 ? wrapped(`Takes: ${names.join(" ")}`) : ""}`;
}

test("the manual's reference has every command and tool as the code has it", async () => {
	const { box, start } = await world();
	box.write(`${box.agentDir}/extensions/lister.ts`, LISTER);
	await (await start("terminal", { env: { PI_DREAM_ENABLE: "true" } })).say("/list");
	await expect.poll(() => box.read("all.json")).toMatch(/\]$/);
	const [commands, tools] = JSON.parse(box.read("all.json")).map((all) =>
		all
			.filter(({ sourceInfo }) => sourceInfo.path.endsWith("node/pinion.ts"))
			.sort((a, b) => a.name.localeCompare(b.name, "en")),
	);
	const page = [
		"*pinion-reference.txt*\tEvery command and tool\t\t*pinion-reference*\n\n",
		"This page is generated from the code. See also |:Pi|, |pinion-slash| and\n|pinion-settings|.\n\n",
		section(
			"COMMANDS",
			"pinion-reference-commands",
			commands.map(({ name, description }) => `/${name}\n${wrapped(description)}`),
		),
		section("TOOLS", "pinion-reference-tools", tools.map(toolEntry)),
		" vim:tw=78:ts=8:noet:ft=help:norl:\n",
	];
	await expect(page.join("")).toMatchFileSnapshot("../../doc/pinion-reference.txt");
});
