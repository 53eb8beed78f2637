// Not for people or models: lua/pinion/editor/following.lua runs this to merge without a Pi.
import { readFileSync } from "node:fs";
import type { BufferState } from "../../editor/protocol/buffers.ts";
import { catchUp, parseBuffer } from "../../workspace/buffer-updates.ts";
import type { Result } from "../command.ts";

/** Reads buffers' states as JSON, and gives their updates with each hunk's lines in base64. */
export function run(): Result {
	const states: BufferState[] = JSON.parse(readFileSync(0, "utf8"));
	const updates = states.map((state) => {
		const { hunks, options, conflict } = catchUp(parseBuffer(state));
		const encoded = hunks?.map((hunk) => ({
			...hunk,
			lines: hunk.lines.map((line) => Buffer.from(line).toString("base64")),
		}));
		return { hunks: encoded, options, conflict };
	});
	return { output: JSON.stringify(updates) };
}
