// The first extension to answer a `!` command runs it. Others may run it elsewhere, as in a sandbox, so we go last.
import { join } from "node:path";
import type { ExtensionContext, UserBashEvent, UserBashEventResult } from "@earendil-works/pi-coding-agent";
import { findLive } from "../../core/live-session.ts";
import { isSameFile, packageRoot } from "../../core/paths.ts";
import { link } from "../../editor/link.ts";

type Handler = (event: UserBashEvent, ctx: ExtensionContext) => Promise<UserBashEventResult | undefined>;

/** The handlers that Pi would ask after ours, or nothing if that cannot be told. */
export function laterHandlers(ctx: ExtensionContext): Handler[] | undefined {
	if (link.hosted) return [];
	const extensions = findLive(ctx)?.session.resourceLoader.getExtensions().extensions ?? [];
	const own = extensions.findIndex(({ resolvedPath }) =>
		isSameFile(resolvedPath, join(packageRoot, "node", "pinion.ts")),
	);
	if (own < 0) return undefined;
	return extensions.slice(own + 1).flatMap(({ handlers }) => (handlers.get("user_bash") ?? []) as Handler[]);
}
