// Builds sessions as Pi's CLI does. The SDK leaves out the CLI's built-in extensions, trust, proxy and model scope.
import {
	type AgentSessionRuntimeDiagnostic,
	type AgentSessionServices,
	type CreateAgentSessionRuntimeFactory,
	createAgentSessionFromServices,
	createAgentSessionServices,
	createCodemodeExtension,
	createMcpExtension,
	createToolSearchExtension,
	getAgentDir,
	type InlineExtension,
	ModelRuntime,
	type ProjectTrustContext,
	readStoredCredential,
	resolveModelScopeWithDiagnostics,
	type SessionManager,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { intercept } from "../core/http.ts";
import { resolvePath } from "../core/paths.ts";
import { features } from "../extension.ts";
import type { Views } from "../views/types.ts";
import { joinChunks } from "./join-chunks.ts";
import { mergeDeltasOf } from "./merge-deltas.ts";
import { configureHttp, llamaExtension } from "./pi.ts";
import { watchSockets } from "./rest-socket.ts";
import { decideTrust, knownTrust } from "./trust.ts";

/** The path by which Pi knows our own extension. */
export const OUR_EXTENSION = "<inline:pinion>";
const NETWORK_MS = 15_000;

let isHttpConfigured = false;

function extensions(views: Views): InlineExtension[] {
	const replaceable = { builtin: true, replaceable: true };
	return [
		...(process.env.LLAMA_BASE_URL || readStoredCredential("llama.cpp") ? [llamaExtension] : []),
		{ name: "codemode", factory: createCodemodeExtension(), ...replaceable },
		{ name: "tool-search", factory: createToolSearchExtension(), ...replaceable },
		{ name: "mcp", factory: createMcpExtension(), ...replaceable },
		{ name: "pinion", factory: (pi) => features(pi, views) },
	];
}

/** The folder that the user has chosen for session files, if any. */
export function customSessionDir(cwd: string): string | undefined {
	const fromEnv = process.env.PI_CODING_AGENT_SESSION_DIR;
	if (fromEnv) return resolvePath(fromEnv, cwd);
	const dir = SettingsManager.create(cwd, getAgentDir(), { projectTrusted: knownTrust(cwd) ?? false }).getSessionDir();
	return dir && resolvePath(dir, cwd);
}

/** What went wrong in loading settings, models and extensions. */
export function loadProblems(services: AgentSessionServices): AgentSessionRuntimeDiagnostic[] {
	const { errors, warnings = [] } = services.resourceLoader.getExtensions();
	const modelsError = services.modelRuntime.getError();
	const problem = (type: "error" | "warning", message: string) => ({ type, message });
	return [
		...services.settingsManager
			.drainErrors()
			.map((e) => problem("warning", `${e.path ?? e.scope}: ${e.error.message}`)),
		...errors.map(({ path, error }) => problem("error", `The extension ${path} did not load: ${error}`)),
		...warnings.map(({ path, warning }) => problem("warning", `${path}: ${warning}`)),
		...(modelsError ? [problem("warning", modelsError)] : []),
	];
}

/** The `enabledModels` setting, and the model of them that a new session starts with. */
async function modelScope({ settingsManager: settings, modelRuntime }: AgentSessionServices, session: SessionManager) {
	const patterns = settings.getEnabledModels();
	if (!patterns?.length) return { diagnostics: [] };
	const signal = AbortSignal.timeout(NETWORK_MS);
	const { scopedModels, diagnostics } = await resolveModelScopeWithDiagnostics(patterns, modelRuntime, { signal });
	const isDefault = ({ model }: (typeof scopedModels)[number]) =>
		model.provider === settings.getDefaultProvider() && model.id === settings.getDefaultModel();
	const isNew = session.buildSessionContext().messages.length === 0;
	return { scopedModels, diagnostics, ...(isNew ? (scopedModels.find(isDefault) ?? scopedModels[0]) : {}) };
}

interface Frontend {
	/** Resolves, with the dialogs to use, once the user may be asked whether to trust a folder. */
	askTrust(): Promise<ProjectTrustContext["ui"]>;
	onProgress(message: string): void;
	views: Views;
}

export function runtimeFactory({ askTrust, onProgress, views }: Frontend): CreateAgentSessionRuntimeFactory {
	return async ({ cwd, agentDir, sessionManager, sessionStartEvent }) => {
		const trusted = knownTrust(cwd);
		const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted: trusted ?? false });
		const proxy = settingsManager.getGlobalSettings().httpProxy?.trim();
		if (proxy) for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) process.env[name] ??= proxy;
		if (!isHttpConfigured) {
			configureHttp(settingsManager.getHttpIdleTimeoutMs());
			intercept(joinChunks);
			watchSockets();
			isHttpConfigured = true;
		}
		const services = await createAgentSessionServices({
			cwd,
			agentDir,
			settingsManager,
			// Pi reads the models and logins anyway, once extensions have added their providers.
			modelRuntime: await ModelRuntime.create({ refreshOnCreate: false }),
			resourceLoaderOptions: {
				extensionFactories: extensions(views),
				packageCommandOutput: "capture",
				onPackageProgress: (event) => event.type === "start" && event.message && onProgress(event.message),
			},
			resourceLoaderReloadOptions:
				trusted === undefined
					? {
							resolveProjectTrust: ({ extensionsResult }) =>
								decideTrust(cwd, settingsManager, extensionsResult, askTrust),
						}
					: undefined,
		});
		mergeDeltasOf(services.modelRuntime);
		const { diagnostics: scopeProblems, ...scope } = await modelScope(services, sessionManager);
		const created = await createAgentSessionFromServices({ services, sessionManager, sessionStartEvent, ...scope });
		const diagnostics = [...services.diagnostics, ...loadProblems(services), ...scopeProblems];
		// With no model at all, the message is about Pi's own UI.
		if (created.modelFallbackMessage && services.modelRuntime.getAvailableSnapshot().length > 0) {
			diagnostics.push({ type: "warning", message: created.modelFallbackMessage });
		}
		return { ...created, services, diagnostics };
	};
}

/** Fetches providers' model lists, unless Pi is offline. Cached lists serve meanwhile, and if it fails. */
export async function refreshModels(services: AgentSessionServices, providers?: string[]): Promise<void> {
	await services.modelRuntime.refresh({ providers, signal: AbortSignal.timeout(NETWORK_MS) }).catch(console.error);
}
