// Keys, which are written in Vim's notation everywhere.
import type { Binding, Line, Room } from "./frame.ts";
import { flow } from "./lines.ts";
import type { Action, Span } from "./types.ts";

const NAMES: Record<string, string> = { CR: "Enter", Up: "↑", Down: "↓", Left: "←", Right: "→" };
const MODIFIERS: Record<string, string> = { C: "Ctrl", S: "Shift", M: "Alt", A: "Alt" };

function isPrintable(key: string): boolean {
	return !key.startsWith("<") || key === "<Space>";
}

/** A key as people say it: `<C-s>` is Ctrl+S. */
function keyLabel(key: string): string {
	const [, modifier, name] = /^<(?:([CSMA])-)?([^<>]+)>$/.exec(key) ?? [];
	if (!name) return key;
	const label = NAMES[name] ?? (name.length === 1 ? name.toUpperCase() : name);
	return modifier ? `${MODIFIERS[modifier]}+${label}` : label;
}

export function stepBindings(step: (by: number) => void, label?: string): Binding[] {
	return [
		{ name: "up", keys: ["<Up>", "k", "<C-p>", "<ScrollWheelUp>"], label, run: () => step(-1) },
		{ name: "down", keys: ["<Down>", "j", "<C-n>", "<ScrollWheelDown>"], label, run: () => step(1) },
	];
}

export function closeBinding(run: () => void, label = "close"): Binding {
	return { name: "close", keys: ["<Esc>", "q", "<C-c>"], label, run };
}

export function actionBindings<C>(actions: Action<C>[], control: C): Binding[] {
	return actions.map((action) =>
		(action.when?.(control) ?? true)
			? { ...action, changes: true, run: () => action.run(control) }
			: { name: action.name, keys: action.keys, idle: true, run: () => {} },
	);
}

/** What a press means now. If its action has ceased to apply since the frame, another may have taken over its key. */
export function pressed(bindings: Binding[], name: string): Binding | undefined {
	const usable = bindings.filter(({ idle }) => !idle);
	const [key] = bindings.find((each) => each.name === name)?.keys ?? [];
	return usable.find((each) => each.name === name) ?? usable.find((each) => key && each.keys.includes(key));
}

/** Leaves each key to the first binding that has it and applies, and printable ones to a text field. */
export function shareKeys(bindings: Binding[], typing: boolean): Binding[] {
	const taken = new Set<string>();
	return bindings
		.toSorted((a, b) => +!!a.idle - +!!b.idle)
		.map((binding) => {
			const keys = binding.keys.filter((key) => !taken.has(key) && !(typing && isPrintable(key)));
			for (const key of keys) taken.add(key);
			return { ...binding, keys, label: keys[0] === binding.keys[0] ? binding.label : undefined };
		});
}

/** The key footer. Bindings with one label share an entry. */
export function footer(bindings: Binding[], room: Room): Line[] {
	const entries = new Map<string, string[]>();
	for (const { name, keys, label } of bindings) {
		const [key] = [room.keys?.[name] ?? keys].flat();
		if (key && label) entries.set(label, [...(entries.get(label) ?? []), keyLabel(key)]);
	}
	const groups = [...entries].map(([label, keys]): Span[] => [
		{ text: keys.join(keys.every((key) => /^[↑↓←→]$/.test(key)) ? "" : "/"), style: "accent" },
		{ text: ` ${label}`, style: "muted" },
	]);
	return flow(groups, room.width);
}
