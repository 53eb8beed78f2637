// One session's answers to nek. It lives as long as the extension instance.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import {
	type BashOperations,
	createLocalBashOperations,
	type ExtensionContext,
	type UserBashEvent,
	type UserBashEventResult,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { resolvePath } from "../../core/paths.ts";
import { projectRoot } from "../../core/settings.ts";
import { change } from "../../nek/change/index.ts";
import {
	type Answer,
	type Call,
	COMMAND_VARIABLE,
	type Hosted,
	type Params,
	type Requests,
} from "../../nek/protocol.ts";
import type { Kit } from "../kit.ts";
import { BashCalls } from "./calls.ts";
import { type Editing, Files } from "./files.ts";
import { FollowUps } from "./image/follow-ups.ts";
import { ImageJobs } from "./image/jobs.ts";
import { laterHandlers } from "./rivals.ts";
import { holdServer } from "./server.ts";
import { putNekOnPath } from "./shims.ts";
import { type HostedName, hostedSwitch } from "./switches.ts";

type Handlers = { [M in keyof Requests]: (params: Params<M>) => Promise<Answer<M>> };

export class NekSession {
	readonly calls = new BashCalls();
	readonly followUps: FollowUps;
	readonly #kit: Kit;
	readonly #editing: Editing;
	readonly #ctx: ExtensionContext;
	readonly #server = holdServer();
	readonly #jobs: ImageJobs;
	/** Our ids among the server's callers. */
	readonly #ids = new Set<string>();
	readonly #ended = new AbortController();
	#hasWarned = false;

	constructor(kit: Kit, editing: Editing, ctx: ExtensionContext) {
		this.#kit = kit;
		this.#editing = editing;
		this.#ctx = ctx;
		this.followUps = new FollowUps(kit.pi, ctx);
		this.#jobs = new ImageJobs((news) => this.followUps.send(news), this.#ended.signal);
		this.#admit(ctx.sessionManager.getSessionId(), false);
	}

	/** With no socket nek would go around the session's checks, so it then stays off PATH. The command still runs. */
	async prepareShell(): Promise<void> {
		try {
			await this.#server.value.open();
			putNekOnPath();
		} catch (error) {
			if (!this.#hasWarned) this.#ctx.ui.notify(`nek is not available: ${messageOf(error)}`, "warning");
			this.#hasWarned = true;
		}
	}

	/** How a `!` command is run: as another extension wants, or else by us. */
	async answerUser(event: UserBashEvent, ctx: ExtensionContext): Promise<UserBashEventResult | undefined> {
		const handlers = laterHandlers(ctx);
		if (!handlers) return undefined;
		for (const handler of handlers) {
			const answer = await handler(event, ctx);
			if (answer !== undefined) return answer;
		}
		const { shellPath } = this.#kit.pi.getSettings();
		const local = createLocalBashOperations({ shellPath: shellPath && resolvePath(shellPath, ctx.cwd) });
		return { operations: this.#forUser(local) };
	}

	/** Runs a `!` command with an id that leads its nek here, as Pi gives such commands no session id. */
	#forUser(local: BashOperations): BashOperations {
		return {
			exec: (command, cwd, options) => {
				const id = randomUUID();
				this.#admit(id, true);
				const script = `export ${COMMAND_VARIABLE}=${id}; ${command}`;
				return local.exec(script, cwd, options).finally(() => this.#dismiss(id));
			},
		};
	}

	async close(): Promise<void> {
		this.#ended.abort();
		for (const id of this.#ids) this.#dismiss(id);
		await this.#server.release();
	}

	#admit(id: string, isUser: boolean): void {
		this.#ids.add(id);
		this.#server.value.callers.set(id, (call: Call, gone) => {
			const handler = this.#handlers(isUser, call, AbortSignal.any([gone, this.#ended.signal]))[call.method];
			return handler(call.params as never);
		});
	}

	#dismiss(id: string): void {
		this.#ids.delete(id);
		this.#server.value.callers.delete(id);
	}

	#handlers(isUser: boolean, { cwd, args }: Call, signal: AbortSignal): Handlers {
		const calls = isUser ? [] : this.calls.likely(cwd, args);
		const call = calls.at(-1);
		const filesUntil = (end: AbortSignal) => {
			const ctx = Object.create(call?.ctx ?? this.#ctx, { signal: { value: end } });
			return new Files(this.#kit, this.#editing, { ctx, isUser, call: call?.id });
		};
		const files = filesUntil(signal);
		const marking = (answer: Hosted) => {
			if ("failure" in answer) this.calls.add(calls, answer.failure);
			return answer;
		};
		return {
			search: async ({ tool, pattern, paths, glob }) => {
				for (const path of paths) await files.vet(tool, path, { pattern, glob });
				return null;
			},
			// A search goes on without its note when Neovim is too busy to answer.
			unsaved: ({ paths }) => files.unsaved(paths).catch(() => ({})),
			read: async ({ path }) => {
				await files.vet("read", path);
				return { unsaved: (await files.unsaved([path]))[path] };
			},
			shown: ({ path, text }) => files.shown(path, text).then(() => null),
			// Pi resizes the images of a tool's result.
			attach: async ({ path, mimeType, label }) =>
				this.calls.add(calls, label, { type: "image", mimeType, data: await readFile(path, "base64") }),
			change: async (request) => change(request, await files.desk(request.cwd)),
			web: async ({ query }) => {
				await this.#require("web", signal);
				const { searchWeb } = await import("./web/search.ts");
				return marking(await searchWeb(this.#ctx, query, signal));
			},
			image: async (request) => {
				await this.#require("image", signal);
				const { imageWork } = await import("./image/work.ts");
				const { image_model } = this.#kit.settings(this.#ctx);
				return this.#jobs.start(await imageWork(request, filesUntil, signal, this.#ctx.modelRegistry, image_model));
			},
			imageJob: async ({ id, cancel }) => marking(this.#jobs.control(id, cancel)),
		};
	}

	async #require(name: HostedName, signal: AbortSignal): Promise<void> {
		const { isOn, needsConsent, problem } = hostedSwitch(name, this.#ctx);
		if (problem) throw problem;
		const consent = {
			project: projectRoot(this.#ctx.cwd),
			kind: "setting",
			fields: { key: `nek_${name}`, value: true },
		};
		const message = `This project's .pi/nekopi.json turns on nek ${name}, which sends requests with your login.`;
		const question = { title: `Allow nek ${name}?`, message, signal };
		if (isOn && (!needsConsent || (await this.#kit.consent(this.#ctx, consent, question)))) return;
		throw new Error(`this is off. The user can turn on nek_${name} in /pi-config-settings.`);
	}
}
