// One subagent: a Pi session in this process, which lasts for one task.
import {
	type AgentSession,
	type AgentSessionEvent,
	getAgentDir,
	loadProjectContextFiles,
	type ResourceLoader,
	SessionManager,
} from "@earendil-works/pi-coding-agent";
import { bareSession } from "../../core/bare-session.ts";
import { hashOf } from "../../core/hash.ts";
import { Lease } from "../../core/lease.ts";
import { forProcess } from "../../core/lifetimes.ts";
import { statePath } from "../../core/paths.ts";
import { inWords } from "../../transcript/messages.ts";
import { borrowTool, type Child } from "./parent.ts";
import type { Plan } from "./plan.ts";

export interface Surroundings {
	parent: AgentSession;
	ready(): Promise<void>;
	onEvent(event: AgentSessionEvent): void;
}

/** The kept sessions that children of this process are using. A lease keeps out only other processes. */
const inUse = forProcess("agent-session-files", () => new Set<string>());

/** The agent's prompt, and the context files of the child's folder. */
function resourcesFor(parent: AgentSession, { cwd, prompt }: Plan): Partial<ResourceLoader> {
	const loaded = parent.resourceLoader;
	const isHere = cwd === parent.sessionManager.getCwd();
	return {
		getAppendSystemPrompt: () => [...loaded.getAppendSystemPrompt(), prompt],
		getAgentsFiles: () =>
			isHere ? loaded.getAgentsFiles() : { agentsFiles: loadProjectContextFiles({ cwd, agentDir: getAgentDir() }) },
	};
}

/** The session that an agent keeps for a folder. */
function keptSession({ agent, cwd }: Plan): { manager: SessionManager; [Symbol.dispose](): void } {
	const name = hashOf(`${agent}\0${cwd}`);
	const file = statePath("agent-sessions", `${name}.jsonl`);
	const lease = new Lease(file);
	if (inUse.has(file) || lease.take())
		throw new Error(`The kept session of ${agent} in this folder is in use. Wait for it, or leave out persistSession.`);
	inUse.add(file);
	return {
		manager: SessionManager.open(file, undefined, cwd),
		[Symbol.dispose]() {
			inUse.delete(file);
			lease.release();
		},
	};
}

/** Gives the child's last answer. Throws if it was stopped, failed, or had nothing to say. */
export async function runChild(plan: Plan, child: Child, { parent, ready, onEvent }: Surroundings): Promise<string> {
	using kept = plan.persistSession ? keptSession(plan) : undefined;
	const definitions = plan.tools.flatMap((name) => parent.getToolDefinition(name) ?? []);
	const options = {
		cwd: plan.cwd,
		model: plan.model,
		sessionManager: kept?.manager ?? SessionManager.inMemory(plan.cwd),
		tools: definitions.map(({ name }) => name),
		customTools: definitions.map((definition) => borrowTool(parent, definition, child, ready)),
	};
	const session = await bareSession(parent, options, resourcesFor(parent, plan));
	const abort = () => void session.abort();
	child.signal.addEventListener("abort", abort);
	// An abort while the prompt was being prepared had no run to stop.
	session.subscribe((event) => event.type === "agent_start" && child.signal.aborted && abort());
	session.subscribe(onEvent);
	try {
		child.signal.throwIfAborted();
		await session.prompt(`Task: ${plan.task}`, { expandPromptTemplates: false });
		child.signal.throwIfAborted();
		const last = session.messages.findLast((message) => message.role === "assistant");
		if (last?.stopReason === "error") throw new Error(inWords(last.errorMessage ?? "The request failed."));
		const answer = session.getLastAssistantText();
		if (!answer) throw new Error("It ended without an answer.");
		if (last?.stopReason === "length") throw new Error(`Its answer reached the model's length limit:\n${answer}`);
		return answer;
	} finally {
		child.signal.removeEventListener("abort", abort);
		session.dispose();
	}
}
