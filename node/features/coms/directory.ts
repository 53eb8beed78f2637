// Who is online: one file that only this user can read. An entry dies with its process.
import { existsSync } from "node:fs";
import { statePath } from "../../core/paths.ts";
import { isAlive } from "../../core/processes.ts";
import { type JsonObject, readState, updateState } from "../../core/state.ts";
import type { Asker } from "../peer-tasks.ts";

export interface Entry extends Asker {
	purpose: string;
	/** Left out of listings unless they ask for such peers. */
	explicit: boolean;
	cwd: string;
	pid: number;
	socket: string;
}

const file = (): string => statePath("coms", "peers.json");
const living = (data: JsonObject): Entry[] =>
	(Object.values(data) as Entry[]).filter(({ pid, socket }) => isAlive(pid) && existsSync(socket));

export const online = (): Entry[] => living(readState(file()));

export function register(entry: Entry): Promise<void> {
	return updateState(file(), (data) => {
		const others = living(data);
		const isRival = ({ id, name, project }: Entry) =>
			id === entry.id || (project === entry.project && name.toLowerCase() === entry.name.toLowerCase());
		if (others.some(isRival))
			throw new Error(`The name ${entry.name}, or this session, is already online. Choose another with --cname.`);
		for (const id of Object.keys(data)) if (!others.some((other) => other.id === id)) delete data[id];
		data[entry.id] = entry;
	});
}

export async function unregister({ id, socket }: Entry): Promise<void> {
	await updateState(file(), (data) => (data[id] as Entry | undefined)?.socket === socket && delete data[id]);
}

/** By session id or name, in the asker's own project first. */
export function resolveTarget(target: string, self: Entry): Entry {
	const others = online().filter(({ id }) => id !== self.id);
	const named = others.filter(({ id, name }) => id === target || name.toLowerCase() === target.toLowerCase());
	const near = named.filter(({ project }) => project === self.project);
	const [found, ...more] = near.length > 0 ? near : named;
	const listed = others.flatMap(({ explicit, name }) => (explicit ? [] : name));
	if (!found) throw new Error(`No peer "${target}" is online. Online: ${listed.join(", ") || "none"}.`);
	if (more.length > 0)
		throw new Error(`Several peers are named "${target}". Use a session id: ${named.map(({ id }) => id).join(", ")}.`);
	return found;
}
