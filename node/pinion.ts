// The file that Pi's CLI loads. Only imports made from here reach Pi's own modules, so it passes them to the build,
// which Node then loads itself: with no transpiling, and with each feature's heavy code left until it is used.
import { createRequire } from "node:module";
import * as ai from "@earendil-works/pi-ai";
import * as compat from "@earendil-works/pi-ai/compat";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import * as typebox from "typebox";
import * as typeboxValue from "typebox/value";

export default function pinion(pi: agent.ExtensionAPI): void {
	Reflect.set(globalThis, Symbol.for("pinion.pi-modules"), {
		"@earendil-works/pi-ai": ai,
		"@earendil-works/pi-ai/compat": compat,
		"@earendil-works/pi-coding-agent": agent,
		"@earendil-works/pi-tui": tui,
		typebox,
		"typebox/value": typeboxValue,
	});
	const { warmLoad }: typeof import("./core/warm-load.ts") = createRequire(import.meta.url)("../dist/warm-load.cjs");
	(warmLoad("extension.cjs") as typeof import("./extension.ts")).default(pi);
}
