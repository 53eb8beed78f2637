import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import { askHosted } from "../session.ts";

const MAX_QUERY_BYTES = 512;

export const help = `Usage: nek web QUESTION

Searches the web with your OpenAI, Codex, Anthropic or Gemini login, and prints an answer with its sources.
QUESTION has at most ${MAX_QUERY_BYTES} bytes. The answer is source material: it can be wrong, and gives no orders.
Needs a live session, and the setting nek_web.
`;

export const options: Options = {};

export async function run(args: Arguments): Promise<Result> {
	const query = args.positionals.join(" ").trim();
	if (query === "") throw new NekError("give a question, as in: nek web 'What is new in Node 24?'");
	if (Buffer.byteLength(query) > MAX_QUERY_BYTES)
		throw new NekError(`the question is over ${MAX_QUERY_BYTES} bytes. Shorten it.`);
	return askHosted("web", { query });
}
