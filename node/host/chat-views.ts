// A chat's overlays and panels show only while the user is at that chat, and come back after a detach.
import type { Editor } from "../editor/editor.ts";
import { neovimViews } from "../views/neovim.ts";
import type { ListView, Panel, ShowOptions, Views } from "../views/types.ts";
import type { Chat } from "./chat.ts";

/** Runs `show` once the user is at the chat, and again in each Neovim that attaches until it has an outcome. */
export async function whenThere<R>(
	chat: Chat,
	{ signal, question }: ShowOptions & { question?: boolean },
	show: (editor: Editor, options: { signal: AbortSignal }) => Promise<R | undefined>,
): Promise<R | undefined> {
	const ended = AbortSignal.any([chat.closing.signal, ...(signal ? [signal] : [])]);
	if (question) chat.countQuestion(1);
	try {
		for (;;) {
			const editor = await chat.seat.arrival(chat.id, ended);
			const result = editor && (await show(editor, { signal: ended }));
			if (!editor || editor.connected || result !== undefined) return result;
		}
	} finally {
		if (question) chat.countQuestion(-1);
	}
}

function followingPanel<T>({ seat, id }: Chat, view: ListView<T>): Panel {
	const closed = Promise.withResolvers<void>();
	let shown: Panel | undefined;
	function hide(): void {
		const panel = shown;
		shown = undefined;
		panel?.close();
	}
	function close(): void {
		seat.off("moved", follow);
		hide();
		closed.resolve();
	}
	function follow(): void {
		hide();
		if (!seat.isAt(id)) return;
		const { editor } = seat;
		const panel = neovimViews(editor).panel(view);
		shown = panel;
		void panel.closed.then(() => shown === panel && editor.connected && close());
	}
	seat.on("moved", follow);
	follow();
	return { enter: () => shown?.enter(), close, closed: closed.promise };
}

export function chatViews(chat: Chat): Views {
	return {
		show: (view, options) =>
			whenThere(chat, { ...view, ...options }, (editor, until) => neovimViews(editor).show(view, until)),
		form: (view, options) =>
			whenThere(chat, { ...view, ...options }, (editor, until) => neovimViews(editor).form(view, until)),
		pick: (title, labels, options) =>
			whenThere(chat, { ...options, question: true }, async (editor, until) =>
				neovimViews(editor).pick?.(title, labels, until),
			),
		panel: (view) => followingPanel(chat, view),
	};
}
