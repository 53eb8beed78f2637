import { join } from "node:path";
import { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished, test, vi } from "vitest";
import { generate } from "../../../node/features/nek/image/generate.ts";
import { ImageJobs } from "../../../node/features/nek/image/jobs.ts";
import { anyPainter, paint } from "../../../node/features/nek/image/painters.ts";
import { searchWeb } from "../../../node/features/nek/web/search.ts";
import { gate } from "../../support/model.ts";
import { anthropicMessage, GIF, geminiReply, KEY, openAiAnswer, PNG, startProviders } from "../../support/providers.ts";
import { createSandbox } from "../../support/sandbox.ts";

const never = new AbortController().signal;
const URL = "https://example.com/a";

/** Pi's real registry, with these logins and none from the environment. */
async function signedIn(...logins) {
	for (const name of Object.keys(process.env).filter((name) => /^(OPENAI|ANTHROPIC|GEMINI|GOOGLE)_/.test(name)))
		vi.stubEnv(name, undefined);
	const box = createSandbox("http://127.0.0.1/unused");
	onTestFinished(box.remove);
	const server = await startProviders(box, ...logins);
	const [authPath, modelsPath, modelsStorePath] = ["auth", "models", "store"].map((name) =>
		join(box.agentDir, `${name}.json`),
	);
	const modelRegistry = new ModelRegistry(
		await ModelRuntime.create({ authPath, modelsPath, modelsStorePath, allowModelNetwork: false }),
	);
	const ctx = { cwd: box.project, modelRegistry, model: modelRegistry.find("scripted", "one") };
	const web = (reply, seconds) => {
		server.script(reply);
		return searchWeb(ctx, "news", never, seconds).then(({ output, failure }) => output ?? `FAILED ${failure}`);
	};
	const image = async (reply, references = [], seconds = undefined) => {
		server.script(reply);
		return paint(await anyPainter(modelRegistry, ""), { prompt: "cat", references }, never, seconds).then(
			({ pictures }) => pictures[0].bytes.toString("base64"),
			(error) => error.message,
		);
	};
	return { ...server, box, ctx, web, image, last: () => server.requests.at(-1) };
}

test.for(["openai", "openai-codex", "anthropic", "google"])(
	"errors hide the key, and time runs out: %s",
	async (login) => {
		const { web, image, requests } = await signedIn(login);
		const refused = { status: 401, error: { message: login === "openai-codex" ? "Expired" : `Bad key\n${KEY}` } };
		const words = login === "openai-codex" ? /^[^\n]*Expired[^\n]*$/ : /^[^\n]*Bad key.*\[hidden\][^\n]*$/;
		expect(await web(refused)).toMatch(words);
		expect(requests).toHaveLength(1);
		if (login !== "anthropic") expect(await image(refused)).toMatch(words);
		expect(await web(gate(), 0.05)).toMatch(/^FAILED .*No answer came within/);
		if (login !== "anthropic") expect(await image(gate(), [], 0.05)).toContain("No answer came within");
	},
);

test.for(["openai", "openai-codex"])("search and images with %s", async (login) => {
	const { web, image, last } = await signedIn(login, "google");
	const urls = [URL, URL, "javascript:x", ...Array.from({ length: 9 }, (_, n) => `${URL}${n}`)];
	const [, answer, title, ...rest] = (await web(openAiAnswer("→".repeat(2000), urls))).trimEnd().split("\n");
	expect([answer, title, rest.slice(0, 2)]).toEqual(["→".repeat(1365), "Sources:", [URL, `${URL}0`]]);
	expect(rest.slice(8).join("")).toMatch(/8 of 10 sources.*cut at 4 KiB/);
	expect(last().body).toMatchObject({ model: "gpt-6.1-sol", tools: [{ type: "web_search" }], tool_choice: "required" });
	expect(await web(openAiAnswer(""))).toMatch(/^FAILED .*empty/);
	expect(await web(openAiAnswer("", [], { type: "refusal", refusal: "I cannot" }))).toMatch(/^FAILED .*I cannot/);

	const base = login === "openai" ? "/openai/images" : "/openai-codex/codex/images";
	expect(await image({ data: [{ b64_json: PNG }] })).toBe(PNG);
	expect(last()).toMatchObject({ url: `${base}/generations`, body: { model: "gpt-image-2", prompt: "cat" } });
	await image({ data: [{ b64_json: PNG }] }, [{ bytes: Buffer.from(GIF, "base64"), mimeType: "image/gif" }]);
	expect(last().url).toBe(`${base}/edits`);
	if (login === "openai") expect(last().body).toMatch(/name="image\[\]"; filename="1.png"/);
	else {
		expect(last()).toMatchObject({
			headers: { "chatgpt-account-id": "account-1" },
			body: { images: [{ image_url: `data:image/gif;base64,${GIF}` }] },
		});
		expect(await image([{ item: { type: "image_generation_call", result: PNG } }])).toBe(PNG);
	}
	expect(await image({ data: [{ b64_json: "bm90aGluZw==" }] })).toContain("no image");
});

test("search with Anthropic goes on after a pause, and reports its failures", async () => {
	const { web, script, last, ctx } = await signedIn("anthropic");
	const use = [
		{ type: "server_tool_use", id: "s", name: "web_search", input: {} },
		{ type: "input_json_delta", partial_json: '{"query":"q"}' },
	];
	const result = (content) => [{ type: "web_search_tool_result", tool_use_id: "s", content }];
	const text = (words, ...deltas) => [{ type: "text", text: "" }, { type: "text_delta", text: words }, ...deltas];
	script(anthropicMessage("pause_turn", text("Looking."), use, result([{ type: "web_search_result", url: URL }])));
	const cited = text("Found.", { type: "citations_delta", citation: { url: `${URL}2` } });
	expect(await web(anthropicMessage("end_turn", cited))).toMatch(
		new RegExp(`instructions.\nFound.\nSources:\n${URL}2\n${URL}\n$`),
	);
	expect(last().body.tools[0].type).toBe("web_search_20250305");
	expect(last().body.messages.at(-1)).toMatchObject({
		role: "assistant",
		content: [{ text: "Looking." }, { input: { query: "q" } }, {}],
	});
	const failed = result({ type: "web_search_tool_result_error", error_code: "too_many_requests" });
	expect(await web(anthropicMessage("end_turn", use, failed, text("Sorry.")))).toMatch(/^FAILED .*too_many_requests/);
	expect(await web(anthropicMessage("refusal"))).toMatch(/^FAILED .*refused/);
	expect(await web(anthropicMessage("end_turn"))).toMatch(/^FAILED .*empty/);
	expect(await web(anthropicMessage("end_turn", text("From memory.")))).toContain("without searching");
	await expect(anyPainter(ctx.modelRegistry, "")).rejects.toThrow("No login can make images");
	await expect(generate({ subject: "cat" }, "gemini-3-pro-image", never, ctx)).rejects.toThrow("no Gemini key");
});

test("search, images and generate_image with Gemini", async () => {
	const { web, image, script, last, ctx, box } = await signedIn("google");
	const groundingMetadata = { groundingChunks: [{ web: { uri: URL } }] };
	expect(
		await web([geminiReply([{ text: "Hm", thought: true }, { text: "Found." }], { groundingMetadata })]),
	).toContain(`.\nFound.\nSources:\n${URL}\n`);
	expect(last().body.tools).toEqual([{ googleSearch: {} }]);
	const blocked = { promptFeedback: { blockReason: "SAFETY" } };
	expect(await web([blocked])).toMatch(/^FAILED .*SAFETY/);
	expect(await web([geminiReply([])])).toMatch(/^FAILED .*empty/);
	expect(await image(blocked)).toContain("blocked: SAFETY");
	expect(await image(geminiReply([{ text: "I will not." }]))).toContain("no image: I will not");

	script(geminiReply([{ inlineData: { mimeType: "image/gif", data: GIF } }]));
	const description = { subject: "A cat", scene: "on a roof", style: "Ink.", text: "Hi", aspect_ratio: "4:3" };
	const { details } = await generate(description, "gemini-3-pro-image", never, ctx);
	expect(details.paths[0]).toMatch(/\.pi\/tmp\/pi-image-\d+-\w+\.gif$/);
	expect([box.read(details.paths[0], "base64"), box.read(".pi/tmp/.gitignore")]).toEqual([GIF, "*\n"]);
	expect(last()).toMatchObject({
		url: "/google/models/gemini-3-pro-image:generateContent",
		headers: { "x-goog-api-key": KEY },
		body: {
			contents: [{ parts: [{ text: "A cat, on a roof. Ink.\n\nText: Hi" }] }],
			generationConfig: { imageConfig: { aspectRatio: "4:3" } },
		},
	});
	await expect(generate(description, "", never, ctx)).rejects.toThrow("No image model");
	await expect(generate(description, "gemini-2.5-pro", never, ctx)).rejects.toThrow("not an image model");
});

test("with no login that can search, nothing is sent", async () => {
	const { web, requests } = await signedIn();
	await expect(web([])).rejects.toThrow("/login");
	expect(requests).toEqual([]);
});

test("four jobs run at once, a cancelled one counts until it ends, and 32 are remembered", async () => {
	const told = [];
	const jobs = new ImageJobs(({ details }) => told.push(details.out), never);
	const held = gate();
	const start = (out) => /image-[\w-]+/.exec(jobs.start({ out, run: () => held.then(() => "Saved.") }).output)[0];
	const [first, second] = ["a", "b", "c", "d"].map(start);
	expect(jobs.control(first, true).output).toContain("cancelled");
	expect(() => start("b")).toThrow("already making");
	expect(() => start("e")).toThrow("4 jobs are active");
	held.open();
	await expect.poll(() => told).toEqual(["b", "c", "d"]);
	for (let n = 0; n < 29; n++) {
		start(`more ${n}`);
		await new Promise(setImmediate);
	}
	expect(jobs.control(first, false).failure).toContain("no job");
	expect(jobs.control(second, false).output).toContain("completed. Saved.");
});
