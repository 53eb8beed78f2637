import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { restOfResponse, watchSockets } from "../../node/host/rest-socket.ts";

watchSockets();

/** A response that is under way, from both of its ends. */
async function streaming() {
	const server = createServer((_, response) => response.flushHeaders());
	await once(server.listen(0, "127.0.0.1"), "listening");
	const asked = once(server, "request");
	const answer = await fetch(`http://127.0.0.1:${server.address().port}`);
	const [, response] = await asked;
	vi.useFakeTimers({ toFake: ["setTimeout"] });
	onTestFinished(() => {
		vi.useRealTimers();
		server.closeAllConnections();
		server.close();
	});
	return { answer, response, rest: restOfResponse() };
}

test("a socket is not read while it rests, and loses nothing", async () => {
	const { answer, response, rest } = await streaming();
	rest(66);
	response.end("kept");
	const text = answer.text();
	expect(await Promise.race([text, delay(100, "unread")])).toBe("unread");
	vi.advanceTimersByTime(66);
	expect(await text).toBe("kept");
});

test("the end of a rest leaves alone a socket that has filled up or closed", async () => {
	const { answer, response, rest } = await streaming();
	const long = "x".repeat(2 ** 22);
	response.end(long);
	// Nobody reads the answer, so Node stops by itself.
	await delay(100);
	rest(66);
	vi.advanceTimersByTime(66);
	expect((await answer.text()).length).toBe(long.length);

	vi.useRealTimers();
	const closed = await streaming();
	closed.rest(66);
	await closed.answer.body.cancel();
	await delay(50);
	expect(() => vi.advanceTimersByTime(66)).not.toThrow();
});
