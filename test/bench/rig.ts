import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { hashOf } from "../../node/core/hash.ts";
import { startNeovim } from "../support/neovim.ts";
import { createSandbox, PI_CLI } from "../support/sandbox.ts";

const COMPILED = `${tmpdir()}/pinion-bench-jiti`;

/** A scratch home and a scripted model for one measurement. */
export async function openRig(settings) {
	const server = fork(`${import.meta.dirname}/model-process.ts`);
	const [{ url }] = await once(server, "message");
	const box = createSandbox(url);
	// Dreaming is on, as by default, and the user has declined automatic dreams.
	delete box.env.PI_DREAM_ENABLE;
	box.write(`${box.home}/.local/state/pinion/dreams/${hashOf(`${box.project}/.pi/memory`)}.json`, { auto: false });
	// Pi keeps the TypeScript that it has compiled here, between a user's runs.
	mkdirSync(COMPILED, { recursive: true });
	symlinkSync(COMPILED, `${box.env.TMPDIR}/jiti`);
	if (settings) box.write(`${box.home}/.pi/pi-config-settings.json`, settings);
	const started = [];
	const awaited = [];
	server.on("message", (message) => message.at && awaited.shift()(message));

	/**
	 * Scripts the next reply. `asked` resolves with the time and size of its request. It rejects if the reply `expects`
	 * a text that the model was not given.
	 */
	async function script(reply, perSecond) {
		const asked = new Promise((resolve) => awaited.push(resolve)).then((request) => {
			if (request.lacks) throw new Error(`The request lacks "${reply.expects}"`);
			return request;
		});
		// Whoever awaits it later still gets the failure.
		asked.catch(() => {});
		server.send({ reply, perSecond });
		await once(server, "message");
		return { asked };
	}

	return {
		box,
		url,
		script,
		/** Scripts several replies, and gives a promise of each one's request. */
		async scriptAll(...replies) {
			const requests = [];
			for (const reply of replies) requests.push((await script(reply)).asked);
			return requests;
		},
		/** Pi's CLI in RPC mode. `say` sends a prompt or command, and resolves once Pi has taken it. */
		pi(subject) {
			const options = { cwd: box.project, env: box.env, stdio: ["pipe", "pipe", "ignore"] };
			const child = spawn(process.execPath, [subject.entry ?? PI_CLI, ...subject.cli, "--mode", "rpc"], options);
			const replies = [];
			const lines = [];
			createInterface({ input: child.stdout }).on("line", (line) => {
				lines.push(line);
				if (line.includes('"type":"response"')) replies.shift()?.();
			});
			const exited = once(child, "exit");
			started.push({
				// Node writes its cache of compiled code only at an orderly end.
				async stop() {
					child.kill("SIGTERM");
					await Promise.race([exited, delay(2000)]);
					child.kill("SIGKILL");
				},
			});
			function say(message) {
				child.stdin.write(`${JSON.stringify({ type: "prompt", message })}\n`);
				return new Promise((resolve) => replies.push(resolve));
			}
			return { pid: child.pid, say, lines };
		},
		/** Neovim with a subject installed and nothing of it in use yet. */
		async neovim(subject, args = []) {
			const init = box.write("../init.lua", subject.init?.(url) ?? "");
			const env = { ...box.env, PINION_NODE: process.execPath, ...subject.env };
			const options = { cwd: box.project, env, plugins: subject.plugins, width: 160, height: 45 };
			const nvim = await startNeovim({ ...options, args: ["-u", init, ...args] });
			started.push(nvim);
			await nvim.api.eval("1");
			return nvim;
		},
		async close() {
			await Promise.all(started.map((nvim) => nvim.stop()));
			server.disconnect();
			// Lets the last subject's processes end before the next one starts.
			await delay(300);
			await box.remove();
		},
	};
}
