import { parseArgs } from "node:util";

const MAX_ARGUMENT_KIB = 64;

/** A refusal: one line that says what is wrong and what to do next. */
export class NekError extends Error {}

/** What a command prints. With an `error` too, the output is partial and the exit status is `status`, or 2. */
export interface Result {
	output: string;
	error?: string;
	status?: number;
}

/** A module of node/nek/commands/. */
export interface Command {
	help: string;
	options: Options;
	run(args: Arguments): Promise<Result>;
}

export type Options = Record<string, { type: "boolean" | "string"; short?: string; multiple?: boolean }>;

/** A command line, checked against a command's options. A value may start with a dash, or be `--`. */
export class Arguments {
	readonly positionals: string[] = [];
	readonly #given = new Map<string, string[]>();

	constructor(args: string[], own: Options) {
		if (args.some((arg) => Buffer.byteLength(arg) > MAX_ARGUMENT_KIB * 1024))
			throw new NekError(`an argument is over ${MAX_ARGUMENT_KIB} KiB. Shorten it.`);
		const options: Options = { ...own, help: { type: "boolean", short: "h" } };
		for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
			if (token.kind === "positional") this.positionals.push(token.value);
			if (token.kind !== "option") continue;
			const { name, rawName, value } = token;
			const option = Object.hasOwn(options, name) ? options[name] : undefined;
			if (!option)
				throw new NekError(
					`unknown option ${rawName}. See --help, or put -- before a pattern or path that starts with a dash.`,
				);
			if (option.type === "string" && value === undefined) throw new NekError(`${rawName} needs a value. See --help.`);
			if (option.type === "boolean" && value !== undefined)
				throw new NekError(`${rawName} takes no value. See --help.`);
			if (option.type === "string" && !option.multiple && this.has(name))
				throw new NekError(`give ${rawName} only once. See --help.`);
			this.#given.set(name, [...this.all(name), value ?? ""]);
		}
	}

	has(name: string): boolean {
		return this.#given.has(name);
	}

	all(name: string): string[] {
		return this.#given.get(name) ?? [];
	}

	text(name: string): string | undefined {
		return this.all(name)[0];
	}

	integer(name: string, fallback: number, min: number, max = 1_000_000_000): number {
		const text = this.text(name);
		if (text === undefined) return fallback;
		if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
		throw new NekError(`--${name} takes a whole number from ${min} to ${max}, not "${text}".`);
	}
}
