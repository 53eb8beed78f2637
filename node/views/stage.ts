import { messageOf } from "../core/errors.ts";
import { FormPresenter } from "./form.ts";
import type { Binding, Frame, Presenter, Room } from "./frame.ts";
import { footer, pressed, shareKeys } from "./keys.ts";
import { blank, clip, oneLine, textOf, wrap } from "./lines.ts";
import { ListPresenter, SPINNER_MS } from "./list.ts";
import { TextPresenter } from "./text.ts";
import type { Answer, FormView, ListView, ShowOptions, TextView } from "./types.ts";

/** Where a renderer draws a stage. It opens with the first view and closes after the last. */
export interface Surface {
	redraw(): void;
	close(): void;
}

interface Screen {
	id: number;
	title(): string;
	presenter: Presenter;
	fullScreen: boolean;
	/** Whether the view's data has changed since it was read. */
	stale: boolean;
	/** How many of its actions are still running. */
	acting: number;
	problem?: string;
	close(): void;
}

/** Updates that come faster than this are drawn together. */
const UPDATE_MS = 8;

export function titleOf(view: Pick<FormView, "title">): string {
	return typeof view.title === "string" ? view.title : view.title();
}

/** The views that share one surface. The first is on show, and the rest wait behind it. */
export class Stage {
	readonly #open: (stage: Stage) => Surface;
	readonly #announce: ((title: string) => void) | undefined;
	#screens: Screen[] = [];
	#surface: Surface | undefined;
	#room: Room = { width: 76, height: 20 };
	#lastId = 0;
	#timer: NodeJS.Timeout | undefined;

	/** `announce` is told of each view that awaits an answer. */
	constructor(open: (stage: Stage) => Surface, announce?: (title: string) => void) {
		this.#open = open;
		this.#announce = announce;
	}

	get busy(): boolean {
		return this.#screens.length > 0;
	}

	get isFullScreen(): boolean {
		return this.#screens[0]?.fullScreen === true;
	}

	show<T, R>(view: ListView<T, R> | TextView<R>, options?: ShowOptions): Promise<R | undefined> {
		const present = (close: (result?: R) => void) =>
			view.kind === "list" ? new ListPresenter(view, close) : new TextPresenter(view, close);
		return this.#add(view, present, options);
	}

	form(view: FormView, options?: ShowOptions): Promise<Answer[] | undefined> {
		return this.#add<Answer[]>(view, (close) => new FormPresenter(view, close), options);
	}

	/** Lays out the view on show. */
	frame(offered: Room): Frame | undefined {
		const [screen, ...behind] = this.#screens;
		if (!screen) return undefined;
		const { fullScreen } = screen;
		const room = fullScreen ? { ...offered, ...offered.whole } : offered;
		this.#room = room;
		const bindings = shareKeys(this.#bindings(screen), screen.presenter.typing);
		const keys = room.passive ? [] : footer(bindings, room);
		const problem = wrap(screen.problem ? [{ text: screen.problem, style: "error" }] : [], room.width).slice(0, 4);
		const foot = [...problem, ...blank(problem.length > 0 || room.passive ? 0 : 1), ...keys];
		const body = screen.presenter.layout({ ...room, height: Math.max(1, room.height - foot.length) });
		if (body.animated) this.#redrawIn(SPINNER_MS);
		const filler = blank(fullScreen ? Math.max(0, room.height - body.lines.length - foot.length) : 0);
		const waiting = behind.filter((each) => each.acting === 0).length;
		const suffix = waiting > 0 ? ` (${waiting} more waiting)` : "";
		return {
			...body,
			...(body.document
				? { footer: [...problem, ...keys].map(textOf).join("  ") }
				: { lines: [...body.lines, ...filler, ...foot] }),
			screen: screen.id,
			fullScreen,
			title: clip(oneLine(screen.title()), room.width - suffix.length - 2) + suffix,
			bindings: bindings.map(({ name, keys, label }) => ({ name, keys, label })),
		};
	}

	async press(screenId: number, name: string): Promise<void> {
		const [screen] = this.#screens;
		if (screen?.id !== screenId) return;
		const binding = pressed(this.#bindings(screen), name);
		screen.problem = undefined;
		screen.acting++;
		try {
			const running = binding?.run();
			if (running instanceof Promise) {
				this.#surface?.redraw();
				await running;
			}
		} catch (error) {
			screen.problem = messageOf(error);
		}
		screen.acting--;
		screen.stale ||= binding?.changes === true;
		this.#surface?.redraw();
	}

	typed(screenId: number, input: string, text: string): void {
		this.#screens.find((screen) => screen.id === screenId)?.presenter.typed?.(input, text);
		this.#surface?.redraw();
	}

	/** Cancels the view on show, whose surface the user has closed. Any other gets a new one. */
	dismiss(): void {
		this.#closeSurface();
		this.#screens[0]?.close();
	}

	/** Cancels every view. */
	clear(): void {
		for (const screen of this.#screens.toReversed()) screen.close();
		this.#closeSurface();
	}

	#add<R>(
		view: Pick<FormView, "title" | "question" | "fullScreen" | "watch">,
		present: (close: (result?: R) => void) => Presenter,
		{ signal }: ShowOptions = {},
	): Promise<R | undefined> {
		const { promise, resolve } = Promise.withResolvers<R | undefined>();
		if (signal?.aborted) return Promise.resolve(undefined);
		const close = (result?: R): void => {
			if (!this.#screens.includes(screen)) return;
			this.#screens = this.#screens.filter((each) => each !== screen);
			signal?.removeEventListener("abort", screen.close);
			unwatch?.();
			resolve(result);
			this.#sync();
		};
		const screen: Screen = {
			id: ++this.#lastId,
			title: () => titleOf(view),
			presenter: present(close),
			fullScreen: view.fullScreen === true,
			stale: true,
			acting: 0,
			close: () => close(),
		};
		const unwatch = view.watch?.(() => {
			if (!screen.stale) setTimeout(() => this.#surface?.redraw(), UPDATE_MS);
			screen.stale = true;
		});
		signal?.addEventListener("abort", screen.close);
		// What an action opens goes on top of that action's view. Anything else waits its turn.
		if (this.#screens[0]?.acting) this.#screens.unshift(screen);
		else this.#screens.push(screen);
		if (view.question) this.#announce?.(screen.title());
		this.#sync();
		return promise;
	}

	#bindings(screen: Screen): Binding[] {
		if (screen.stale) {
			screen.stale = false;
			try {
				screen.presenter.refresh?.();
			} catch (error) {
				screen.problem = messageOf(error);
			}
		}
		return screen.presenter.bindings(this.#room);
	}

	#sync(): void {
		if (this.busy) {
			this.#surface ??= this.#open(this);
			this.#surface.redraw();
			return;
		}
		// A view that follows at once takes over the surface, so the cursor does not leave in between.
		setImmediate(() => this.busy || this.#closeSurface());
	}

	#closeSurface(): void {
		this.#surface?.close();
		this.#surface = undefined;
	}

	#redrawIn(milliseconds: number): void {
		clearTimeout(this.#timer);
		this.#timer = setTimeout(() => this.#surface?.redraw(), milliseconds).unref();
	}
}
