import { NEW_FILE_MODE } from "../../workspace/disk.ts";
import type { OpenFile } from "../../workspace/plan.ts";
import { conform, decode } from "../../workspace/text.ts";
import { NekError } from "../command.ts";
import { showPath } from "../output.ts";
import { commit, type Desk, pathInside, textOf } from "./desk.ts";

export async function write(desk: Desk, name: string, input: Buffer): Promise<string> {
	const { text } = decode(input);
	if (text.includes("\0")) throw new NekError("the input is binary. Use cp or a redirection for it.");
	const [file] = (await desk.open([pathInside(desk, name, { followLink: false })])) as [OpenFile];
	if (file.text === undefined) {
		const notes = await commit(desk, [{ tool: "write", file, content: { bytes: input, mode: NEW_FILE_MODE } }]);
		return `Created ${showPath(name)}.\n${notes}`;
	}
	const old = textOf(file, name);
	// A forgotten pipe, or a command that failed before it, must not blank a file.
	if (text === "" && old !== "")
		throw new NekError(`the input is empty, so ${showPath(name)} is left alone. Pipe the new contents in.`);
	return `Overwrote ${showPath(name)}.\n${await commit(desk, [{ tool: "write", file, text: conform(text, old) }])}`;
}
