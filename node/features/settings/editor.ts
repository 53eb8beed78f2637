import { displayPath } from "../../core/paths.ts";
import { inForce, readSettings, type Scope, type Site, saveSetting, settingsFile } from "../../core/settings.ts";
import { SETTING_KEYS, SETTINGS, type SettingKey, SWITCHES } from "../../core/settings-table.ts";
import { ask, choose, onRow } from "../../views/dialogs.ts";
import type { Paragraph, Views } from "../../views/types.ts";

const groups = Map.groupBy(SETTING_KEYS, (key) => SETTINGS[key].group);
const labels = [...groups.keys()];

function shown(value: unknown): string {
	return typeof value === "string" ? value : JSON.stringify(value);
}

async function askValue(views: Views, key: SettingKey, scope: Scope, current: unknown): Promise<unknown> {
	const { description, choices, range, parse } = SETTINGS[key];
	const dialog = { title: `${key} (${scope})`, message: description };
	if (choices) {
		return choose(views, {
			...dialog,
			choices: choices.map((value) => ({ label: shown(value), value })),
			selected: current,
		});
	}
	const validate = (text: string) => (parse(text) === undefined ? `It must be ${range}.` : undefined);
	const text = await ask(views, { ...dialog, value: shown(current), validate });
	return text === undefined ? undefined : parse(text);
}

export async function editSettings(views: Views, site: Site, scope: Scope): Promise<void> {
	let active = 0;
	let reading = readSettings(site);
	const saved = (key: SettingKey) => reading.layers[key].find((layer) => layer.origin === scope);
	const turn = (by: number) => () => {
		active = (active + by + labels.length) % labels.length;
	};

	async function edit(key: SettingKey): Promise<void> {
		const value = await askValue(views, key, scope, SETTINGS[key].parse(saved(key)?.value) ?? reading.values[key]);
		if (value !== undefined) await saveSetting(scope, site.cwd, key, value);
	}

	await views.show<SettingKey, void>({
		kind: "list",
		title: () => `Settings · ${scope}`,
		fullScreen: true,
		header: () => [
			{ text: `Saves to ${displayPath(settingsFile(scope, site.cwd), site.cwd)}`, style: "muted" },
			...reading.unreadable.map((text): Paragraph => ({ text, style: "error" })),
		],
		tabs: () => ({ labels, active }),
		rows() {
			reading = readSettings(site);
			return groups.get(labels[active] ?? "") ?? [];
		},
		id: (key) => key,
		columns: ["Key", "Value", "From"],
		cells(key) {
			const origin = inForce(reading.layers[key])?.origin ?? "default";
			const flawed = reading.layers[key].some((layer) => layer.problem);
			const style = origin === "default" ? "muted" : "accent";
			return [
				key,
				shown(reading.values[key]),
				flawed ? { text: `${origin} !`, style: "warning" } : { text: origin, style },
			];
		},
		previewLines: 6,
		preview: (key) => [
			SETTINGS[key].description,
			...reading.layers[key].map((layer): Paragraph => {
				const text = `${shown(layer.value) || "empty"} (${layer.origin}: ${layer.source})`;
				if (layer.problem) return { prefix: "! ", text: `${text} is ignored: ${layer.problem}`, style: "warning" };
				return layer === inForce(reading.layers[key]) ? { prefix: "• ", text } : { prefix: "  ", text, style: "muted" };
			}),
		],
		status: () =>
			labels[active] === SWITCHES
				? [{ text: "A change applies from the next session or /reload.", style: "muted" }]
				: [],
		actions: [
			onRow({ name: "accept", keys: ["<CR>"], label: "edit" }, edit),
			onRow(
				{ name: "delete", keys: ["<Del>", "x"], label: "remove" },
				(key) => saveSetting(scope, site.cwd, key, undefined),
				(key) => saved(key) !== undefined,
			),
			{ name: "previous", keys: ["<Left>", "h"], label: "category", run: turn(-1) },
			{ name: "next", keys: ["<Right>", "l"], label: "category", run: turn(1) },
			{
				name: "scope",
				keys: ["<Tab>"],
				label: "scope",
				run() {
					scope = scope === "project" ? "global" : "project";
				},
			},
		],
	});
}
