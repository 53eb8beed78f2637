import { type Arguments, NekError, type Options, type Result } from "../command.ts";
import { askHosted } from "../session.ts";

const MAX_PROMPT_BYTES = 1024;
const MAX_REQUEST_BYTES = 2048;
const MAX_REFERENCES = 5;

export const help = `Usage: nek image PROMPT --out FILE.png [--from IMAGE]...
       nek image --status JOB
       nek image --cancel JOB

Starts a job in the background and prints its id. The file does not exist yet: go on with other work, and a message
arrives when the job ends. Do not poll. Needs a live session, and the setting nek_image.

  --out FILE.png   A new file inside the workspace
  --from IMAGE     A PNG, JPEG, WebP or GIF of up to 4 MiB inside the workspace. Up to ${MAX_REFERENCES}, in order
  --status JOB     Show a job's state or result
  --cancel JOB     Ask a job to stop

PROMPT has at most ${MAX_PROMPT_BYTES} bytes and is sent as it is. It may help to cover:

  Subject:       what is shown, and what the picture is for
  Composition:   framing and aspect ratio; there is no size option
  Style:         medium, light and colour
  Text:          the exact words in quotes, with their place and lettering
  References:    the role of Image 1, Image 2 and so on; for an edit, what changes and what stays
`;

export const options: Options = {
	out: { type: "string" },
	from: { type: "string", multiple: true },
	status: { type: "string" },
	cancel: { type: "string" },
};

export async function run(args: Arguments): Promise<Result> {
	const [prompt, out, from] = [args.positionals.join(" "), args.text("out"), args.all("from")];
	const [id, ...more] = [...args.all("status"), ...args.all("cancel")];
	if (id !== undefined) {
		if (more.length > 0 || prompt || out !== undefined || from.length > 0)
			throw new NekError("give --status or --cancel alone, with a job's id.");
		return askHosted("imageJob", { id, cancel: args.has("cancel") });
	}
	if (prompt.trim() === "" || out === undefined)
		throw new NekError("give a prompt and a file, as in: nek image 'A coastal town' --out assets/coast.png");
	if (Buffer.byteLength(prompt) > MAX_PROMPT_BYTES)
		throw new NekError(`the prompt is over ${MAX_PROMPT_BYTES} bytes. Shorten it.`);
	if (from.length > MAX_REFERENCES) throw new NekError(`give at most ${MAX_REFERENCES} references with --from.`);
	if (Buffer.byteLength(JSON.stringify({ prompt, out, from })) > MAX_REQUEST_BYTES)
		throw new NekError(`the prompt and paths together are over ${MAX_REQUEST_BYTES} bytes. Shorten them.`);
	return askHosted("image", { cwd: process.cwd(), prompt, out, from });
}
