// The program that lua/pinion/editor/following.lua runs to merge without a Pi. It reads buffers' states as JSON, and
// prints their updates with each hunk's lines in base64.
import { readFileSync } from "node:fs";
import type { BufferState } from "../editor/protocol/buffers.ts";
import { catchUp, parseBuffer } from "./buffer-updates.ts";

const states: BufferState[] = JSON.parse(readFileSync(0, "utf8"));
const updates = states.map((state) => {
	const { hunks, options, conflict } = catchUp(parseBuffer(state));
	const encoded = hunks?.map((hunk) => ({
		...hunk,
		lines: hunk.lines.map((line) => Buffer.from(line).toString("base64")),
	}));
	return { hunks: encoded, options, conflict };
});
process.stdout.write(JSON.stringify(updates));
