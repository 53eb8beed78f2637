// The shapes in a frame are those of node/views/frame.ts. Lua draws them as they come.

/** An overlay or panel. Its number is its own among those of one Pi. */
interface Target {
	surface: number;
}

interface Room {
	width: number;
	height: number;
	whole?: { width: number; height: number };
	keys?: Record<string, string | string[] | false>;
	passive?: boolean;
}

export type ViewCalls = {
	/** Starts noting when the user types, which decides whether an overlay may take the cursor. */
	"views.focus.watch"(params: { pid: number }): void;
	"views.surface.open"(params: Target & { panel: boolean }): Room;
	/** The frame's lines replace those from index `from` on. */
	"views.surface.draw"(params: Target & { frame: object; from: number }): void;
	"views.surface.enter"(params: Target): void;
	"views.surface.close"(params: Target): void;
	/** Asks through `vim.ui.select`, unless that is Neovim's own or would interrupt the user. */
	"views.picker.select"(params: { title: string; labels: string[] }): { absent?: boolean; index?: number };
};

export type ViewEvents = {
	/** What happened on a surface. `typed` comes first when there is a `press` too. */
	view: Target & {
		screen: number;
		typed?: { input: string; text: string };
		press?: string;
		room?: Room;
		dismissed?: boolean;
	};
};
