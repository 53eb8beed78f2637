import { Lease } from "./lease.ts";

/** For a command that is about to write to a session's file. Only prompts pass the lease's own check. */
export function requireLease(sessionFile: string | undefined): Lease | undefined {
	const lease = sessionFile ? new Lease(sessionFile) : undefined;
	const holder = lease?.take();
	if (holder) throw new Error(`Another Pi (process ${holder}) has this session open, so it cannot be changed here.`);
	return lease;
}
