import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { hashOf } from "../../core/hash.ts";
import { packageRoot, statePath } from "../../core/paths.ts";

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Puts `nek` and `nekocli` first on PATH. They name our Node in full, so the user's own `node` is not shadowed. */
export function putNekOnPath(): void {
	const script = `#!/bin/sh\nexec ${quoted(process.execPath)} ${quoted(join(packageRoot, "dist", "nek.cjs"))} "$@"\n`;
	const folder = statePath("shims", hashOf(script, 12));
	for (const path of [join(folder, "nek"), join(folder, "nekocli")].filter((path) => !existsSync(path))) {
		mkdirSync(folder, { recursive: true });
		writeFileAtomic.sync(path, script, { mode: 0o755, fsync: false });
	}
	const folders = process.env.PATH?.split(delimiter) ?? [];
	if (!folders.includes(folder)) process.env.PATH = [folder, ...folders].join(delimiter);
}
