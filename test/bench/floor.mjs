// Pi's library alone: load it, and read the model's answer with its provider's code. There is no
// session and nothing is drawn. Like Pi's RPC mode, it takes prompts on standard input and says when each is done.
import { readFileSync } from "node:fs";
import { enableCompileCache } from "node:module";
import { createInterface } from "node:readline";

enableCompileCache();
const bundle = new URL("bundle/index.js", import.meta.resolve("@earendil-works/pi-coding-agent"));
const { getAgentDir, ModelRuntime } = await import(bundle.href);
const models = await ModelRuntime.create({ refreshOnCreate: false });
const { defaultProvider, defaultModel } = JSON.parse(readFileSync(`${getAgentDir()}/settings.json`, "utf8"));
for await (const content of createInterface({ input: process.stdin })) {
	const context = { messages: [{ role: "user", content, timestamp: 0 }] };
	await models.completeSimple(models.getModel(defaultProvider, defaultModel), context);
	process.stdout.write('{"type":"response"}\n');
}
