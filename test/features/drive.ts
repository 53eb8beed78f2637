import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { PI_CLI, ROOT } from "../support/sandbox.ts";

/** Starts Pi in a place, where `step(keys, text)` types and then waits for the screen. */
export async function open({ start }, place, options = {}) {
	const nvim = await start(place, {
		width: place === "plain" ? 80 : 140,
		height: place === "plain" ? 26 : 40,
		...options,
	});
	return Object.assign(nvim, {
		async step(keys, text) {
			await nvim.keys(keys);
			await nvim.sees(text);
		},
	});
}

/** The names of the tools that the latest request declares. */
export const declared = (model) => (model.requests.at(-1).tools ?? []).map((tool) => tool.function.name).sort();

/** Pi in RPC mode. `answer` replies to its dialogs. */
export function rpc(box, { args = [], env = {}, answer = () => ({ cancelled: true }) } = {}) {
	const options = { cwd: box.project, env: { ...box.env, ...env }, stdio: ["pipe", "pipe", "inherit"] };
	const child = spawn(process.execPath, [PI_CLI, "--mode", "rpc", "-e", ROOT, ...args], options);
	onTestFinished(() => child.kill("SIGKILL"));
	const events = [];
	const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
	// Not readline, which also ends a line at U+2028.
	let unfinished = "";
	child.stdout.setEncoding("utf8").on("data", (text) => {
		const lines = (unfinished + text).split("\n");
		unfinished = lines.pop();
		for (const event of lines.map((line) => JSON.parse(line))) {
			events.push(event);
			if (["select", "input"].includes(event.method))
				send({ type: "extension_ui_response", id: event.id, ...answer(event) });
		}
	});
	const of = (type) => events.filter((event) => event.type === type);
	return {
		of,
		send,
		kill: () => child.kill("SIGKILL"),
		async quit() {
			child.stdin.end();
			await once(child, "exit");
		},
		notices: () => events.filter((event) => event.method === "notify").map((event) => event.message),
		/** Sends a prompt or slash command, and waits until it has finished. */
		async say(message) {
			const ending = message.startsWith("/") ? "response" : "agent_settled";
			const before = of(ending).length;
			send({ type: "prompt", message });
			await expect.poll(() => of(ending).length).toBeGreaterThan(before);
		},
	};
}
