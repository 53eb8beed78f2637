import { isDeepStrictEqual } from "node:util";
import { type Editor, EditorUnavailable } from "../editor/editor.ts";
import type { Frame, Room } from "./frame.ts";
import { oneLine } from "./lines.ts";
import { Stage, type Surface } from "./stage.ts";
import type { ListView, Panel, ShowOptions, Views } from "./types.ts";

const PATIENT = { timeout: Infinity };

/** A float in Neovim. One frame is under way at a time, so those that wait out a busy Neovim merge. */
class Float implements Surface {
	readonly #editor: Editor;
	readonly #stage: Stage;
	readonly #surface: number;
	readonly #stopListening: () => void;
	#room: Room | undefined;
	#drawn: Frame | undefined;
	#dirty = false;
	#drawing = false;
	#open = true;

	constructor(editor: Editor, stage: Stage, surface: number, panel: boolean) {
		this.#editor = editor;
		this.#stage = stage;
		this.#surface = surface;
		this.#stopListening = editor.on("view", (event) => {
			if (event.surface !== surface) return;
			if (event.room) this.#resize(event.room);
			if (event.typed) stage.typed(event.screen, event.typed.input, event.typed.text);
			if (event.press) void stage.press(event.screen, event.press);
			if (event.dismissed) stage.dismiss();
		});
		editor.change("views.surface.open", { surface, panel }, PATIENT).then(
			(room) => this.#resize(room),
			(error) => this.#fail(error),
		);
	}

	redraw(): void {
		this.#dirty = true;
		if (this.#drawing) return;
		this.#drawing = true;
		setImmediate(() => this.#draw().catch((error) => this.#fail(error)));
	}

	close(): void {
		this.#open = false;
		this.#stopListening();
		this.#editor.post("views.surface.close", { surface: this.#surface });
	}

	async #draw(): Promise<void> {
		while (this.#dirty && this.#open && this.#room) {
			this.#dirty = false;
			const frame = this.#stage.frame(this.#room);
			if (!frame) break;
			const before = this.#drawn?.screen === frame.screen ? this.#drawn.lines : [];
			const changed = frame.lines.findIndex((line, index) => !isDeepStrictEqual(line, before[index]));
			const from = changed < 0 ? frame.lines.length : changed;
			this.#drawn = frame;
			const params = { surface: this.#surface, frame: { ...frame, lines: frame.lines.slice(from) }, from };
			await this.#editor.change("views.surface.draw", params, PATIENT);
		}
		this.#drawing = false;
	}

	#resize(room: Room): void {
		this.#room = { ...room, scrolls: true };
		this.redraw();
	}

	#fail(error: unknown): void {
		if (!this.#open) return;
		this.#stage.clear();
		if (!(error instanceof EditorUnavailable)) console.error("pinion: a view could not be drawn:", error);
	}
}

class NeovimViews implements Views {
	readonly #editor: Editor;
	readonly #overlays: Stage;
	readonly #panels = new Set<Stage>();
	#lastSurface = 0;
	readonly show: Views["show"];
	readonly form: Views["form"];

	constructor(editor: Editor) {
		this.#editor = editor;
		this.#overlays = new Stage(
			(stage) => new Float(editor, stage, ++this.#lastSurface, false),
			(title) => this.#announce(title),
		);
		this.show = (view, options) => this.#overlays.show(view, options);
		this.form = (view, options) => this.#overlays.form(view, options);
		editor.post("views.focus.watch", { pid: process.pid });
		void editor.closed.then(() => {
			for (const stage of [this.#overlays, ...this.#panels]) stage.clear();
		});
	}

	panel<T>(view: ListView<T>): Panel {
		const surface = ++this.#lastSurface;
		const stage: Stage = new Stage(() => new Float(this.#editor, stage, surface, true));
		this.#panels.add(stage);
		return {
			// An overlay that is closing gives the cursor back first.
			enter: () => void setImmediate(() => this.#editor.post("views.surface.enter", { surface })),
			close: () => stage.clear(),
			closed: stage.show(view).finally(() => this.#panels.delete(stage)),
		};
	}

	async pick(title: string, labels: string[], { signal }: ShowOptions): Promise<number | undefined | "absent"> {
		if (this.#overlays.busy || signal?.aborted) return "absent";
		const aborted = Promise.withResolvers<undefined>();
		const abort = () => aborted.resolve(undefined);
		signal?.addEventListener("abort", abort);
		try {
			const params = { title: oneLine(title), labels: labels.map(oneLine) };
			const picked = await Promise.race([this.#editor.change("views.picker.select", params, PATIENT), aborted.promise]);
			return picked?.absent ? "absent" : picked?.index;
		} catch (error) {
			if (error instanceof EditorUnavailable) return undefined;
			throw error;
		} finally {
			signal?.removeEventListener("abort", abort);
		}
	}

	#announce(title: string): void {
		this.#editor.post("editor.events.fire", { name: "Question", data: { title } });
	}
}

const instances = new WeakMap<Editor, Views>();

/** The views that Lua draws. All callers with one editor share them, so that their overlays take turns. */
export function neovimViews(editor: Editor): Views {
	const views = instances.get(editor) ?? new NeovimViews(editor);
	instances.set(editor, views);
	return views;
}
