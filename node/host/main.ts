// `pinion.cjs serve <socket>` is the host of the native chat. `pinion.cjs terminal [args]` is Pi's own UI.
import { on, once } from "node:events";
import { createServer, type Socket } from "node:net";
import { dirname } from "node:path";
import { loadPi } from "./pi.ts";
import { reapChildren } from "./reaper.ts";
import { runTerminal } from "./terminal.ts";

/** A host whose Neovim died before it could connect ends after this long. */
const CONNECT_MS = 30_000;

async function serve(address: string): Promise<void> {
	// Node 22 would log that its SQLite is experimental.
	process.removeAllListeners("warning").on("warning", (warning) => {
		if (warning.name !== "ExperimentalWarning") console.error(String(warning));
	});
	// Listening comes first, so that Neovim connects and queues its prompt while Pi loads.
	const server = createServer();
	await once(server.listen(address), "listening");
	reapChildren(dirname(address));
	const connections = on(server, "connection");
	const next = async () => (await connections.next()).value[0] as Socket;
	const abandoned = setTimeout(() => process.exit(1), CONNECT_MS);
	const first = next().finally(() => clearTimeout(abandoned));
	loadPi();
	const { Host } = await import("./host.ts");
	await new Host(await first).run(next);
	process.exit(0);
}

const [mode, ...args] = process.argv.slice(2);
if (mode === "serve" && args[0]) {
	serve(args[0]).catch((error) => {
		console.error(error);
		process.exit(1);
	});
} else {
	void runTerminal(args);
}
