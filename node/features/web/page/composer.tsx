import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { act, useAttempt, useKept, type ViewProps } from "./api.ts";
import { Problem } from "./markup.tsx";

const IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

function imageOf(file: File): Promise<{ data: string; mimeType: string }> {
	return new Promise((resolve, reject) => {
		if (!IMAGES.includes(file.type)) throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image.`);
		const reader = Object.assign(new FileReader(), {
			onload: () => resolve({ data: String(reader.result).split(",")[1] ?? "", mimeType: file.type }),
			onerror: () => reject(reader.error),
		});
		reader.readAsDataURL(file);
	});
}

const DRAFT = "draft ";

/** A prompt stays here until the session has taken it. */
export function Composer({ session: { id, state, queued }, running }: ViewProps): JSX.Element {
	const [text, setText] = useKept(DRAFT + id);
	const stranded = Object.keys(localStorage).filter(
		(key) => key.startsWith(DRAFT) && ![id, ...running].includes(key.slice(DRAFT.length)),
	);
	const latest = (key = DRAFT + id) => localStorage.getItem(key) ?? "";
	const prepend = (texts: string[]) => setText([...texts, latest()].filter(Boolean).join("\n\n"));
	const [files, setFiles] = useState<File[]>([]);
	const [sending, setSending] = useState(false);
	const [problem, attempt] = useAttempt();
	const isBusy = state !== "idle";
	const attach = (added: FileList | null | undefined) => setFiles([...files, ...(added ?? [])]);

	async function send(followUp: boolean): Promise<void> {
		if (sending || !text.trim()) return;
		setSending(true);
		const sent = Promise.all(files.map(imageOf)).then((images) => act(id, "prompt", { text, followUp, images }));
		if (await attempt(sent)) {
			const now = latest();
			setText(now.startsWith(text) ? now.slice(text.length) : now);
			setFiles((all) => all.filter((file) => !files.includes(file)));
		}
		setSending(false);
	}
	/** Pi hands waiting prompts back to the session's own window, which may be out of reach. */
	async function stop(): Promise<void> {
		if (await attempt(act(id, "abort", {}))) prepend(queued);
	}
	function adopt(key: string): void {
		prepend([latest(key)]);
		localStorage.removeItem(key);
	}
	function onKeyDown(event: KeyboardEvent): void {
		if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
		event.preventDefault();
		void send(event.altKey);
	}
	return (
		<section class="composer">
			<Problem text={problem} />
			{stranded.map((key) => (
				<button key={key} type="button" class="entry" onClick={() => adopt(key)}>
					<span class="name">Use an ended session's draft: {latest(key).slice(0, 80)}</span>
				</button>
			))}
			<textarea
				aria-label="Prompt"
				placeholder="Enter sends; Shift+Enter starts a line"
				value={text}
				onInput={({ currentTarget }) => setText(currentTarget.value)}
				onKeyDown={onKeyDown}
				onPaste={({ clipboardData }) => attach(clipboardData?.files)}
			/>
			<div class="row">
				<label class="button">
					Attach image
					<input
						type="file"
						multiple
						accept={IMAGES.join()}
						onChange={({ currentTarget }) => {
							attach(currentTarget.files);
							currentTarget.value = "";
						}}
					/>
				</label>
				{files.map((file, index) => (
					<button
						key={index}
						type="button"
						class="quiet"
						title="Remove"
						onClick={() => setFiles(files.toSpliced(index, 1))}
					>
						{file.name} ×
					</button>
				))}
				<span class="gap" />
				{isBusy && (
					<button type="button" onClick={stop}>
						Stop
					</button>
				)}
				{isBusy && (
					<button type="button" onClick={() => send(true)}>
						Send after
					</button>
				)}
				<button type="button" class="primary" disabled={sending} onClick={() => send(false)}>
					{isBusy ? "Steer" : "Send"}
				</button>
			</div>
		</section>
	);
}
