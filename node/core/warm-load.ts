// Node's compile cache is made before a file runs, so it lacks every function that V8 compiles at its first call.
// This one is made once those of a start have run.
import { readFileSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

/** Past a start and its first request, and before V8 drops the code that only those ran. */
const WARM_MS = 5000;

const require = Module.createRequire(import.meta.filename);
const loaded = new Map<string, unknown>();

/** V8 trusts its cache, so one begins with a checksum of its source and itself. */
function sealed(code: Buffer, source: Buffer): Buffer {
	const seal = Buffer.alloc(4);
	seal.writeUInt32BE(crc32(code, crc32(source)));
	return seal;
}

function readCache(path: string, source: Buffer): Buffer | undefined {
	try {
		const bytes = readFileSync(path);
		return sealed(bytes.subarray(4), source).equals(bytes.subarray(0, 4)) ? bytes.subarray(4) : undefined;
	} catch {
		return undefined;
	}
}

function saveWhenWarm(path: string, source: Buffer, script: Script): void {
	function save(): void {
		process.off("exit", save);
		const code = script.createCachedData();
		try {
			writeFileSync(path, Buffer.concat([sealed(code, source), code]), { mode: 0o600 });
		} catch {
			// The next start is only slower.
		}
	}
	process.on("exit", save);
	setTimeout(save, WARM_MS).unref();
}

function run(file: string, cache: string): unknown {
	const source = readFileSync(file);
	const cachedData = readCache(cache, source);
	const script = new Script(Module.wrap(source.toString()), { filename: file, cachedData });
	if (script.cachedDataRejected !== false) saveWhenWarm(cache, source, script);
	const module = { exports: {} };
	script.runInThisContext()(module.exports, require, module, file, dirname(file));
	return module.exports;
}

/**
 * As `require`, for a CommonJS bundle beside this file. It must have no `import()`. Each `mode` runs other functions
 * of it, and so has its own cache.
 */
export function warmLoad(name: string, mode = ""): unknown {
	const [file, folder] = [join(import.meta.dirname, name), Module.getCompileCacheDir?.()];
	const cache = folder && join(folder, `pinion-${crc32(file + mode)}`);
	if (!loaded.has(file)) loaded.set(file, cache ? run(file, cache) : require(file));
	return loaded.get(file);
}
