// What web search and image generation share in reaching a provider.
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRegistry } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { clipAround } from "../../nek/output.ts";

export interface Login {
	baseUrl: string;
	key: string;
	headers: Record<string, string>;
}

/** A model's credentials as they are now, since Pi renews tokens. They go only to `baseUrl`, the model's own. */
export async function loginOf(registry: ModelRegistry, model: Model<Api>): Promise<Login> {
	const auth = await registry.getApiKeyAndHeaders(model);
	if (!auth.ok) throw new Error(`The ${model.provider} login does not work. Sign in again with /login`);
	const headers = Object.entries(auth.headers ?? {}).filter((entry): entry is [string, string] => entry[1] !== null);
	const baseUrl = (auth.baseUrl ?? model.baseUrl).replace(/\/+$/, "");
	return { baseUrl, key: auth.apiKey ?? "", headers: Object.fromEntries(headers) };
}

/** A provider's complaint on one line, and without the credentials that it may echo. */
export function complaint(error: unknown, { key, headers }: Login): string {
	const secrets = [key, ...Object.values(headers).flatMap((value) => value.split(" "))].filter(
		(word) => word.length > 7,
	);
	const text = secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), messageOf(error));
	return clipAround(text.replace(/\bsk-[\w*-]+/g, "[hidden]").replace(/\s+/g, " "), 0, 400).replace(/[. ]+$/, "");
}

/** Runs a request until `signal` aborts or the time is up. */
export async function within<T>(
	seconds: number,
	signal: AbortSignal | undefined,
	run: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
	const timeout = AbortSignal.timeout(seconds * 1000);
	try {
		return await run(signal ? AbortSignal.any([signal, timeout]) : timeout);
	} catch (error) {
		throw timeout.aborted ? new Error(`No answer came within ${seconds} seconds`) : error;
	}
}
