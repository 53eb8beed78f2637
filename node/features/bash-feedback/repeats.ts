const MIN_REPEATS = 3;
const MAX_NAMED = 10;

/** One failure, from its first FAIL line to the rule that closes it. */
const FAILURE = /^((?: FAIL .*\n)+)((?:(?! FAIL |⎯).*\n)*)⎯+\[\d+\/\d+\]⎯*\n+/gm;

/** An error's message and its comparison of values, without the stack and the source around it. */
const errorOf = (body: string) => body.split(/^ ❯ /m)[0] as string;

/** Vitest's output with each error that it repeats shown once, or nothing if it repeats none. */
export function withoutRepeats(output: string): string | undefined {
	const groups = Map.groupBy(output.matchAll(FAILURE), ([, , body = ""]) => errorOf(body));
	const repeated = new Map([...groups].filter(([, failures]) => failures.length >= MIN_REPEATS));
	if (repeated.size === 0) return undefined;
	return output.replace(FAILURE, (whole, _heads, body: string, index: number) => {
		const [first, ...others] = repeated.get(errorOf(body)) ?? [];
		if (!first) return whole;
		if (first.index !== index) return "";
		const heads = others.flatMap(([, lines = ""]) => lines.trimEnd().split("\n"));
		const among = heads.length > MAX_NAMED ? ", among them" : "";
		return `${whole}[${heads.length} more failed with the same error${among}:]\n${heads.slice(0, MAX_NAMED).join("\n")}\n\n`;
	});
}
