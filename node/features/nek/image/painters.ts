// Image requests. Pi has no code for these three providers' images, so they are sent directly, with Pi's credentials.
import { convertToPng, type ModelRegistry } from "@earendil-works/pi-coding-agent";
import { imageTypeOf } from "../../../nek/images.ts";
import { complaint, type Login, loginOf, within } from "../providers.ts";

const DEADLINE_SECONDS = 180;
const MAX_REPLY_MIB = 128;
const OPENAI_MODEL = "gpt-image-2";
const GEMINI_MODEL = "gemini-2.5-flash-image";

export interface Picture {
	bytes: Buffer;
	mimeType: string;
}

export interface Commission {
	prompt: string;
	references: Picture[];
	aspectRatio?: string;
}

interface Painted {
	/** In base64. */
	images: (string | undefined)[];
	/** What the provider said besides, or in place of an image. */
	text?: string;
}

export interface Painter {
	model: string;
	login: Login;
	request(painter: Painter, commission: Commission, signal: AbortSignal): Promise<Painted>;
}

export async function asPng({ bytes, mimeType }: Picture): Promise<Picture> {
	const png = await convertToPng(bytes.toString("base64"), mimeType);
	if (!png) throw new Error(`An ${mimeType} could not be converted to PNG`);
	return { bytes: Buffer.from(png.data, "base64"), mimeType: png.mimeType };
}

function parseJson(text: string) {
	try {
		return JSON.parse(text);
	} catch {
		return undefined;
	}
}

async function bodyOf(response: Response): Promise<string> {
	const chunks: Uint8Array[] = [];
	let size = 0;
	for await (const chunk of response.body ?? []) {
		size += chunk.length;
		if (size > MAX_REPLY_MIB * 2 ** 20) throw new Error(`The reply is over ${MAX_REPLY_MIB} MiB`);
		chunks.push(chunk);
	}
	return Buffer.concat(chunks).toString();
}

/** Posts JSON or a form. A redirect is refused, as it would carry the credentials elsewhere. */
async function post(url: string, headers: Record<string, string>, body: object, signal: AbortSignal): Promise<string> {
	const isForm = body instanceof FormData;
	// A `Response` encodes the form whichever copy of undici Pi has installed as `fetch`.
	const encoded = isForm ? new Response(body) : Response.json(body);
	const response = await fetch(url, {
		method: "POST",
		headers: { ...headers, accept: "application/json", "content-type": encoded.headers.get("content-type") as string },
		body: await encoded.arrayBuffer(),
		redirect: "error",
		signal,
	});
	const text = await bodyOf(response);
	if (!response.ok)
		throw new Error(`HTTP ${response.status} ${parseJson(text)?.error?.message ?? response.statusText}`);
	return text;
}

/** OpenAI's JSON, or the stream of response items that Codex may send in its place. */
function openAiImages(reply: string): Painted {
	const listed: { b64_json?: string }[] | undefined = parseJson(reply)?.data;
	if (listed) return { images: listed.map(({ b64_json }) => b64_json) };
	const items = [...reply.matchAll(/^data:(.*)/gm)].map(([, data = ""]) => parseJson(data)?.item);
	return { images: items.filter((item) => item?.type === "image_generation_call").map(({ result }) => result) };
}

const codex: Painter["request"] = async ({ model, login }, { prompt, references }, signal) => {
	const claims = parseJson(Buffer.from(login.key.split(".")[1] ?? "", "base64url").toString());
	const account = claims?.["https://api.openai.com/auth"]?.chatgpt_account_id;
	if (!account) throw new Error("The Codex login names no account. Sign in again with /login");
	const images = references.map(({ bytes, mimeType }) => ({
		image_url: `data:${mimeType};base64,${bytes.toString("base64")}`,
	}));
	const url = `${login.baseUrl.replace(/\/codex(\/responses)?$/, "")}/codex/images/${images.length > 0 ? "edits" : "generations"}`;
	const headers = {
		...login.headers,
		authorization: `Bearer ${login.key}`,
		"chatgpt-account-id": account,
		originator: "pi",
	};
	const body = { model, prompt, background: "auto", quality: "auto", ...(images.length > 0 && { images }) };
	return openAiImages(await post(url, headers, body, signal));
};

const openAi: Painter["request"] = async ({ model, login }, { prompt, references }, signal) => {
	const headers = { ...login.headers, authorization: `Bearer ${login.key}` };
	const fields = { model, prompt, output_format: "png" };
	if (references.length === 0)
		return openAiImages(await post(`${login.baseUrl}/images/generations`, headers, fields, signal));
	const form = new FormData();
	for (const [name, value] of Object.entries(fields)) form.append(name, value);
	for (const [n, reference] of references.entries()) {
		const { bytes, mimeType } = reference.mimeType === "image/gif" ? await asPng(reference) : reference;
		form.append(
			"image[]",
			new Blob([new Uint8Array(bytes)], { type: mimeType }),
			`${n + 1}.${mimeType.slice("image/".length)}`,
		);
	}
	return openAiImages(await post(`${login.baseUrl}/images/edits`, headers, form, signal));
};

interface GeminiReply {
	promptFeedback?: { blockReason?: string };
	candidates?: {
		finishReason?: string;
		content?: { parts?: { text?: string; thought?: boolean; inlineData?: { data: string } }[] };
	}[];
}

const gemini: Painter["request"] = async ({ model, login }, { prompt, references, aspectRatio }, signal) => {
	const inputs = references.map(({ bytes, mimeType }) => ({
		inlineData: { mimeType, data: bytes.toString("base64") },
	}));
	const body = {
		contents: [{ role: "user", parts: [{ text: prompt }, ...inputs] }],
		generationConfig: { responseModalities: ["IMAGE"], ...(aspectRatio && { imageConfig: { aspectRatio } }) },
	};
	const url = `${login.baseUrl}/models/${encodeURIComponent(model.replace(/^models\//, ""))}:generateContent`;
	const reply = await post(url, { ...login.headers, "x-goog-api-key": login.key }, body, signal);
	const { promptFeedback, candidates = [] }: GeminiReply = parseJson(reply) ?? {};
	if (promptFeedback?.blockReason) throw new Error(`The prompt was blocked: ${promptFeedback.blockReason}`);
	const parts = candidates.flatMap(({ content }) => content?.parts ?? []).filter(({ thought }) => !thought);
	const reasons = candidates.map(({ finishReason }) => finishReason).filter((reason) => reason !== "STOP");
	const text = [...parts.map((part) => part.text), ...reasons].filter(Boolean).join("\n");
	return { images: parts.map(({ inlineData }) => inlineData?.data), text };
};

/** Any of a provider's chat models leads to its address and its login. */
const modelOf = (registry: ModelRegistry, provider: string) =>
	registry.getAll().find((model) => model.provider === provider);

export async function geminiPainter(registry: ModelRegistry, model: string): Promise<Painter | undefined> {
	const chat = modelOf(registry, "google");
	if (!chat) return undefined;
	if (registry.hasConfiguredAuth(chat)) return { model, login: await loginOf(registry, chat), request: gemini };
	const key = process.env.GOOGLE_API_KEY;
	return key ? { model, login: { baseUrl: chat.baseUrl, key, headers: {} }, request: gemini } : undefined;
}

/** The first login that can make images: Codex, an OpenAI key, or Gemini. A ChatGPT sign-in to OpenAI's API cannot. */
export async function anyPainter(registry: ModelRegistry, geminiModel: string): Promise<Painter> {
	for (const [provider, request] of Object.entries({ "openai-codex": codex, openai: openAi })) {
		const chat = modelOf(registry, provider);
		if (chat && registry.hasConfiguredAuth(chat) && !(request === openAi && registry.isUsingOAuth(chat)))
			return { model: OPENAI_MODEL, login: await loginOf(registry, chat), request };
	}
	const painter = await geminiPainter(registry, geminiModel || GEMINI_MODEL);
	if (painter) return painter;
	throw new Error("No login can make images. The user can add a Codex login, or an OpenAI or Gemini key, with /login.");
}

/** At least one picture, or an error that holds no credential. */
export async function paint(
	painter: Painter,
	commission: Commission,
	signal: AbortSignal | undefined,
	seconds = DEADLINE_SECONDS,
) {
	try {
		const { images, text } = await within(seconds, signal, (end) => painter.request(painter, commission, end));
		const pictures = images.flatMap((data): Picture[] => {
			const bytes = Buffer.from(data ?? "", "base64");
			const mimeType = imageTypeOf(bytes);
			return mimeType ? [{ bytes, mimeType }] : [];
		});
		if (pictures.length === 0) throw new Error(`The reply has no image${text ? `: ${text}` : ""}`);
		return { pictures: pictures as [Picture, ...Picture[]], text };
	} catch (error) {
		throw new Error(`${painter.model} failed: ${complaint(error, painter.login)}.`);
	}
}
