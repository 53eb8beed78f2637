import { decode } from "../../workspace/text.ts";
import { retryingStale, Workspace } from "../../workspace/workspace.ts";
import type { Changed, ChangeRequest } from "../protocol.ts";
import { type Desk, type Place, placeOf } from "./desk.ts";

/** A desk with no checks and no journal. */
export function plainDesk(place: Place, workspace = new Workspace()): Desk {
	return { ...place, open: (paths) => workspace.open(paths), commit: (changes) => workspace.commit(changes) };
}

/** Runs patch, edit or write. */
export function change(request: ChangeRequest, desk = plainDesk(placeOf(request.cwd))): Promise<Changed> {
	const input = Buffer.from(request.input, "base64");
	function text(): string {
		// A diff's CRs before LF may be those of a file that it adds.
		const { raw, text } = decode(input);
		return raw.includes("\n") ? raw : text;
	}
	return retryingStale(async () => {
		if (request.command === "patch") return (await import("./patch.ts")).patch(desk, text(), request.check);
		if (request.command === "edit")
			return { output: await (await import("./edit.ts")).edit(desk, request.path, text()) };
		return { output: await (await import("./write.ts")).write(desk, request.path, input) };
	});
}
