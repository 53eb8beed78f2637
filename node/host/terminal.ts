// `:Pi terminal`: Pi's CLI, with our extension.
import { packageRoot } from "../core/paths.ts";
import { loadPi, runCli } from "./pi.ts";

const OPENING = ["--session", "--session-id", "--continue", "-c", "--resume", "-r", "--fork"];

export async function runTerminal(args: string[]): Promise<void> {
	if (args.some((arg) => OPENING.includes(arg))) {
		loadPi();
		(await import("./first-session.ts")).mendFirstSession();
	}
	process.argv.splice(2, Infinity, "--extension", packageRoot, ...args);
	runCli();
}
