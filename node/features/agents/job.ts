import { randomBytes } from "node:crypto";
import type { AgentSessionEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../core/errors.ts";
import { countOf } from "../../core/words.ts";
import type { Block } from "../../transcript/block.ts";
import { Conversation } from "../../transcript/conversation.ts";
import type { Outcome } from "../delegation.ts";
import { runChild } from "./child.ts";
import type { Crew } from "./crew.ts";
import type { Plan } from "./plan.ts";

export type State = "queued" | "running" | "complete" | "failed";

const nothing = (): undefined => undefined;
const NO_RENDERERS = { tool: nothing, message: nothing, entry: nothing };

/** A child, or a chain of them, from the queue to its outcome. */
export class Job {
	readonly id: string;
	readonly name: string;
	readonly plans: readonly Plan[];
	state: State = "queued";
	startedAt: number | undefined;
	endedAt: number | undefined;
	turns = 0;
	tokens = 0;
	cost = 0;
	/** The tool call that it made last, in a few words. */
	doing = "";
	readonly #crew: Crew;
	readonly #stopper = new AbortController();
	readonly #conversation: Conversation;
	/** Each block of its transcript, with its text unless that has changed. */
	readonly #blocks = new Map<Block, string | undefined>();

	constructor(crew: Crew, name: string, plans: readonly [Plan, ...Plan[]]) {
		this.id = `${plans[0].agent}-${Date.now()}-${randomBytes(3).toString("hex")}`;
		this.name = name;
		this.plans = plans;
		this.#crew = crew;
		const touch = (block: Block) => void this.#blocks.set(block, undefined);
		this.#conversation = new Conversation(
			{ add: touch, touch, grew: touch, replace: nothing },
			NO_RENDERERS,
			plans[0].cwd,
			[],
			[],
		);
	}

	get active(): boolean {
		return this.state === "queued" || this.state === "running";
	}

	get signal(): AbortSignal {
		return this.#stopper.signal;
	}

	get elapsed(): string {
		const seconds = Math.round(((this.endedAt ?? Date.now()) - (this.startedAt ?? this.endedAt ?? Date.now())) / 1000);
		return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
	}

	/** Time, turns, tokens, cost and model. */
	get figures(): string {
		const models = [...new Set(this.plans.map(({ model }) => model.id))].join(", ");
		return `${this.elapsed}, ${countOf(this.turns, "turn")}, ${countOf(this.tokens, "token")}, $${this.cost.toFixed(4)}, ${models}`;
	}

	/** All that it has said and done so far. */
	get output(): string {
		for (const [block, text] of this.#blocks) {
			if (text === undefined) this.#blocks.set(block, block.draw().section.lines.join("\n"));
		}
		return [...this.#blocks.values()].filter(Boolean).join("\n\n");
	}

	kill(reason: string): void {
		this.#stopper.abort(new Error(reason));
	}

	/** Never rejects. One that was killed before its turn fails without starting. */
	async run(limitSeconds: number, onStart?: () => Promise<void>): Promise<Outcome> {
		const timer = setTimeout(() => this.kill(`It passed its time limit of ${limitSeconds} s.`), limitSeconds * 1000);
		let outcome = { ok: true, text: "" };
		try {
			this.signal.throwIfAborted();
			this.startedAt = Date.now();
			this.#become("running");
			await onStart?.();
			for (const [index, plan] of this.plans.entries()) {
				outcome = await this.#step({
					...plan,
					task: index > 0 ? plan.task.split("{previous}").join(outcome.text) : plan.task,
				});
				if (outcome.ok) continue;
				if (this.plans.length > 1) outcome.text = `Step ${index + 1} (${plan.agent}) failed: ${outcome.text}`;
				break;
			}
		} catch (error) {
			outcome = { ok: false, text: messageOf(error) };
		}
		clearTimeout(timer);
		this.endedAt = Date.now();
		this.#become(outcome.ok ? "complete" : "failed");
		return { ...outcome, cost: this.cost };
	}

	async #step(plan: Plan): Promise<Outcome> {
		const crew = this.#crew;
		const watchers = await crew.announce(plan);
		const task = [plan.task, ...watchers.map(({ brief }) => brief)].filter(Boolean).join("\n\n");
		const prompt = [plan.prompt, ...watchers.map((watcher) => watcher.prompt)].filter(Boolean).join("\n\n");
		const child = {
			id: this.id,
			name: this.name,
			cwd: plan.cwd,
			tools: plan.tools,
			signal: this.signal,
			abort: () => this.kill("An extension stopped it."),
		};
		const outcome = await runChild({ ...plan, task, prompt }, child, {
			parent: crew.live.session,
			ready: () => crew.live.ready,
			onEvent: (event) => this.#note(event),
		}).then(
			(text) => ({ ok: true, text, cost: this.cost }),
			(error) => ({ ok: false, text: messageOf(error), cost: this.cost }),
		);
		for (const watcher of watchers) await watcher.ended?.(outcome);
		return outcome;
	}

	#note(event: AgentSessionEvent): void {
		this.#conversation.handle(event);
		if (event.type === "tool_execution_start") {
			this.doing = `${event.toolName} ${event.args.command ?? event.args.path ?? ""}`;
		} else if (event.type === "message_end" && event.message.role === "assistant") {
			const { usage, provider, model } = event.message;
			this.turns++;
			this.tokens += usage.totalTokens;
			this.cost += usage.cost.total;
			if (usage.totalTokens > 0) this.#crew.charge({ kind: "subagent", provider, model, usage, note: this.name });
		}
		this.#crew.emit("progress");
	}

	#become(state: State): void {
		this.state = state;
		this.#crew.emit("change");
		this.#crew.emit("progress");
	}
}
