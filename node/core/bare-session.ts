import {
	type AgentSession,
	type CreateAgentSessionOptions,
	createAgentSession,
	createExtensionRuntime,
	type ResourceLoader,
	SettingsManager,
} from "@earendil-works/pi-coding-agent";

/** A session with no extensions, and otherwise what `parent` has loaded, under its trust. It starts in milliseconds. */
export async function bareSession(
	parent: AgentSession,
	options: CreateAgentSessionOptions,
	resources: Partial<ResourceLoader> = {},
): Promise<AgentSession> {
	const extensions = { extensions: [], errors: [], runtime: createExtensionRuntime() };
	const { session } = await createAgentSession({
		thinkingLevel: parent.thinkingLevel,
		modelRuntime: parent.modelRuntime,
		resourceLoader: Object.assign(Object.create(parent.resourceLoader), resources, { getExtensions: () => extensions }),
		settingsManager: SettingsManager.inMemory(
			{ ...parent.settingsManager.getSettings(), cacheWarming: "off" },
			{ projectTrusted: parent.settingsManager.isProjectTrusted() },
		),
		...options,
	});
	return session;
}
