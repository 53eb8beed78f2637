import type { AgentSession } from "@earendil-works/pi-coding-agent";
export async function warmUp(_session: AgentSession): Promise<void> {}
