import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Summary } from "../wire.ts";
import { act, useAttempt, useKept } from "./api.ts";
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

/** A prompt stays here until the session has taken it. */
export function Composer({ session: { id, state } }: { session: Summary }): JSX.Element {
	const [text, setText] = useKept(`draft ${id}`);
	const [files, setFiles] = useState<File[]>([]);
	const [sending, setSending] = useState(false);
	const [problem, attempt] = useAttempt();
	const isBusy = state !== "idle";
	const attach = (added: FileList | null | undefined) => setFiles([...files, ...(added ?? [])]);

	async function send(followUp: boolean): Promise<void> {
		if (sending || !text.trim()) return;
		setSending(true);
		if (
			await attempt(Promise.all(files.map(imageOf)).then((images) => act(id, "prompt", { text, followUp, images })))
		) {
			const now = localStorage.getItem(`draft ${id}`) ?? "";
			setText(now.startsWith(text) ? now.slice(text.length) : now);
			setFiles((all) => all.filter((file) => !files.includes(file)));
		}
		setSending(false);
	}
	function onKeyDown(event: KeyboardEvent): void {
		if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
		event.preventDefault();
		void send(event.altKey);
	}
	return (
		<section class="composer">
			<Problem text={problem} />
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
					<button type="button" onClick={() => attempt(act(id, "abort", {}))}>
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
