// A Gemini login that leads to loopback, for searches and images.
import { once } from "node:events";
import { createServer } from "node:http";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAADUlEQVR4nGP4z8AARAAI/gH/xp559wAAAABJRU5ErkJggg==";
const groundingMetadata = { groundingChunks: [{ web: { uri: "https://example.com/rates" } }] };
const reply = (part) =>
	JSON.stringify({
		candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP", groundingMetadata }],
	});

export async function startGemini(box) {
	const server = createServer(async (request, response) => {
		await request.toArray();
		const isSearch = request.url.includes("stream");
		response.writeHead(200, { "content-type": isSearch ? "text/event-stream" : "application/json" });
		response.end(
			isSearch ? `data: ${reply({ text: "Found." })}\n\n` : reply({ inlineData: { mimeType: "image/png", data: PNG } }),
		);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	const models = `${box.agentDir}/models.json`;
	const google = { baseUrl: `http://127.0.0.1:${server.address().port}/google` };
	box.write(models, { providers: { ...JSON.parse(box.read(models)).providers, google } });
	box.write(`${box.agentDir}/auth.json`, { google: { type: "api_key", key: "scripted-key" } });
	Object.assign(box.env, { PI_NEK_WEB: "true", PI_NEK_IMAGE: "true", PI_IMAGE_MODEL: "gemini-3-pro-image" });
	return server;
}
