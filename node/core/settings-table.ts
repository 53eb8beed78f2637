// Every setting that we read. This table drives validation, the editor and the manual: a new key is one entry here,
// and one in doc/pinion-settings.txt, which a test holds to it.

export interface Setting<T> {
	group: string;
	description: string;
	default: T;
	/** The values allowed, in words. */
	range: string;
	/** All values, when they are few enough to choose from. */
	choices?: readonly T[];
	/** Reads a value from a file, or its text from the environment or the editor. Undefined if it is out of range. */
	parse(raw: unknown): T | undefined;
	/** Whether a project's `value` runs or allows more than the user's `own`, and so needs their yes. */
	loosens?(value: T, own: T): boolean;
}

type Kind<T> = Omit<Setting<T>, "group" | "description">;

const wordOf = (raw: unknown): string => (typeof raw === "object" ? "" : String(raw).trim().toLowerCase());

function flag(initial: boolean): Kind<boolean> {
	const parse = (raw: unknown) => {
		if (["true", "1", "yes", "on"].includes(wordOf(raw))) return true;
		return ["false", "0", "no", "off"].includes(wordOf(raw)) ? false : undefined;
	};
	return { default: initial, range: "true or false", choices: [true, false], parse };
}

function integer(initial: number, least: number, most: number): Kind<number> {
	const parse = (raw: unknown) => {
		const value = /^-?\d+$/.test(wordOf(raw)) ? Number(raw) : Number.NaN;
		return value >= least && value <= most ? value : undefined;
	};
	return { default: initial, range: `a whole number from ${least} to ${most}`, parse };
}

/** The first choice is the default. */
function oneOf<const T extends string>(...choices: [T, ...T[]]): Kind<T> {
	const parse = (raw: unknown) => choices.find((choice) => choice === wordOf(raw));
	return { default: choices[0], range: `one of ${choices.join(", ")}`, choices, parse };
}

function text(range = "any text"): Kind<string> {
	return { default: "", range, parse: (raw) => (typeof raw === "string" ? raw.trim() : undefined) };
}

/** For each agent, its provider and model. `null` means the parent's. */
type Overrides = Record<string, { provider?: string | null; model?: string | null }>;

function overrides(): Kind<Overrides> {
	const isMap = (value: unknown): value is object =>
		typeof value === "object" && value !== null && !Array.isArray(value);
	const isChoice = (value: unknown) =>
		isMap(value) && Object.values(value).every((name) => name === null || typeof name === "string");
	function parse(raw: unknown): Overrides | undefined {
		try {
			const value = typeof raw === "string" ? JSON.parse(raw) : raw;
			return isMap(value) && Object.values(value).every(isChoice) ? (value as Overrides) : undefined;
		} catch {
			return undefined;
		}
	}
	return { default: {}, range: 'JSON like {"scout": {"model": "id"}}', parse };
}

/** A list, or words between commas. */
function someOf<const T extends string>(choices: readonly T[]): Kind<T[]> {
	function parse(raw: unknown): T[] | undefined {
		const words = (Array.isArray(raw) ? raw : String(raw).split(",")).map(wordOf).filter(Boolean);
		const known = choices.filter((choice) => words.includes(choice));
		return known.length === new Set(words).size ? known : undefined;
	}
	return {
		default: [],
		range: `any of ${choices.join(", ")}`,
		parse: (raw) => parse(typeof raw === "string" ? raw.replace(/[[\]"]/g, "") : raw),
	};
}

export const CLI_AGENTS = ["claude", "cursor", "gemini"] as const;

const isMore = (value: number, own: number): boolean => value > own;

/** The group of the features' switches, which are read as a session starts. */
export const SWITCHES = "Features";

/** A feature's off switch. A project may not switch on what the user has off, nor switch off a feature that `guards`. */
function feature(description: string, { guards = false } = {}): Setting<boolean> {
	return {
		...flag(true),
		group: SWITCHES,
		description,
		loosens: (value, own) => value !== own && (value || guards),
	};
}

const APPROVALS = ["none", "edits", "commands"] as const;
type Approval = (typeof APPROVALS)[number];

const table = {
	approval: {
		...oneOf(...APPROVALS),
		group: "Editing",
		description: "What waits for your approval: nothing, edits, or edits and commands.",
		loosens: (value: Approval, own: Approval) => APPROVALS.indexOf(value) < APPROVALS.indexOf(own),
	},
	diagnostics_wait_ms: {
		...integer(1000, 0, 30_000),
		group: "Editing",
		description: "How many milliseconds an edit waits for new errors. 0 means no check.",
	},
	task_panel: { ...flag(true), group: "Tasks", description: "Whether the task panel appears when there are tasks." },
	task_auto_clear_enabled: {
		...flag(true),
		group: "Tasks",
		description: "Whether a prompt clears a task list that was finished a while ago.",
	},
	task_auto_clear_minutes: {
		...integer(10, 1, 1440),
		group: "Tasks",
		description: "How many minutes a finished task list is kept.",
	},
	agent_provider: {
		...text(),
		group: "Agents",
		description: "The provider for agents that name none. Empty: the session's.",
	},
	agent_model: {
		...text(),
		group: "Agents",
		description: "The model for agents that name none. Empty: the session's.",
	},
	agent_overrides: {
		...overrides(),
		group: "Agents",
		description: "A provider and model for each agent, over those in its file. null is the session's.",
	},
	sync_agent_max_seconds: {
		...integer(30, 10, 300),
		group: "Agents",
		description: "Work estimated at this many seconds or more runs in the background.",
	},
	async_max_concurrent: {
		...integer(6, 1, 64),
		group: "Agents",
		description: "How many background jobs of a session run at once.",
		loosens: isMore,
	},
	agent_time_limit_seconds: {
		...integer(1800, 1, 86_400),
		group: "Agents",
		description: "A subagent that runs longer is killed.",
		loosens: isMore,
	},
	cli_agents: {
		...someOf(CLI_AGENTS),
		group: "Agents",
		description: "The command-line agents that are offered as providers, from the next session on.",
		loosens: (value: string[], own: string[]) => value.some((name) => !own.includes(name)),
	},
	cli_skip_permissions: {
		...flag(false),
		group: "Agents",
		description: "Whether those run with their own permission checks off. A project's file cannot set it.",
		loosens: (value: boolean) => value,
	},
	review_loop_enforcement: {
		...flag(false),
		group: "Review",
		description: "Whether the agent's commits wait for a clean review and passing tests.",
		loosens: (value: boolean, own: boolean) => value !== own,
	},
	review_loop_max_cycles: {
		...integer(3, 1, 10),
		group: "Review",
		description: "From this review cycle on, warnings no longer hold a commit back.",
		loosens: (value: number, own: number) => value !== own,
	},
	review_test_command: {
		...text("a shell command"),
		group: "Review",
		description: "The one command that counts as the tests. Empty: any common test runner.",
		loosens: (value: string, own: string) => value !== own,
	},
	nek_web: {
		...flag(false),
		group: "Web and images",
		description: "Whether nek web may search with your login.",
		loosens: (value: boolean, own: boolean) => value && !own,
	},
	nek_image: {
		...flag(false),
		group: "Web and images",
		description: "Whether nek image may generate images with your login.",
		loosens: (value: boolean, own: boolean) => value && !own,
	},
	image_model: {
		...text("a Gemini image model"),
		group: "Web and images",
		description: "The model of generate_image, which is off while this is empty.",
		loosens: (value: string, own: string) => value !== "" && value !== own,
	},
	coms_max_hops: {
		...integer(5, 1, 50),
		group: "Coms",
		description: "How many peers a piece of work may pass through.",
		loosens: isMore,
	},
	coms_timeout_ms: {
		...integer(1_800_000, 1000, 86_400_000),
		group: "Coms",
		description: "How long a message waits for its answer.",
	},
	memory_tokens: {
		...integer(1700, 0, 100_000),
		group: "Memory",
		description: "The most tokens of memories in the system prompt.",
	},
	memory_embeddings: {
		...flag(false),
		group: "Memory",
		description: "Search by meaning too. The first use downloads about 500 MB.",
		loosens: (value: boolean, own: boolean) => value && !own,
	},
	dream_interval_hours: {
		...integer(3, 1, 168),
		group: "Memory",
		description: "The hours between automatic dreams in a long session.",
		loosens: (value: number, own: number) => value < own,
	},
	pidash_port: {
		...integer(19_190, 0, 65_535),
		group: "Browser",
		description: "The loopback port of pidash and pidiff. 0 means any free one.",
	},
	editing_enable: feature(
		"The agent reads and edits through your buffers, and its changes are recorded for :Pi review.",
		{ guards: true },
	),
	navigator_enable: feature(
		"/undo, /start-branch, /start-fresh, /return, /cancel, /discard-task and the push-task tool.",
	),
	trail_enable: feature(
		"A map of the project's code, with the trail tools, /trail, and the gate that sends a turn's first search to it.",
	),
	tree_enable: feature("/session-tree, which shows the session's branches and jumps to any point."),
	restore_enable: feature(
		"After /undo or another move in the session's tree, the offer to put files back as they were there.",
	),
	repair_enable: feature("/repair, and the mending of a damaged session file as it is opened."),
	session_search_enable: feature(
		"The session_search tool, with which the agent finds what was said in the project's past sessions.",
	),
	lsp_enable: feature(
		"The lsp tools, which ask Neovim's language servers, and the new errors that are added to an edit's result.",
	),
	mentions_enable: feature(
		"@buffer, @diff, line ranges, images and the other mentions attach their content to a prompt.",
	),
	rewrite_enable: feature(":Pi edit, which rewrites a range of lines in place."),
	tasks_enable: feature("The session's task list: the Task tools, /tasks and the panel."),
	questions_enable: feature(
		"The agent asks you through lists and forms: ask_user, ask_rich_questions and /rich-questions.",
	),
	tools_enable: feature("/tools, and the selections of tools that it has saved for sessions and models.", {
		guards: true,
	}),
	agents_enable: feature(
		"The agent delegates to subagents and background jobs: subagent, list_models and /async-status.",
	),
	cron_enable: feature("Scheduled jobs run, and are managed by /cron and cron_manage."),
	review_enable: feature("Reviews by subagents: /review-run, /review-status, review_status, and the gate on commits.", {
		guards: true,
	}),
	nek_enable: feature("The nek commands in the agent's shell, and the generate_image tool.", { guards: true }),
	bash_feedback_enable: feature("Notes that are added to a shell command's result when it fails or runs tests."),
	coms_enable: feature("Sessions message each other after /coms start, with the coms tools and /coms-queue."),
	memory_enable: feature(
		"The project's memories reach the prompt and their rules are enforced, with the memory tools and /memory.",
		{ guards: true },
	),
	dream_enable: feature("Conversations are turned into memories, by /dream or, after /dream-auto on, unasked."),
	pidash_enable: feature("/pidash, and this session's transcript and controls on that page in the browser."),
	pidiff_enable: feature("/pidiff, and this session's changes on that page in the browser."),
	status_enable: feature("/status, which sums up the session's model, git state, jobs and loaded resources."),
};

export type Settings = { [K in keyof typeof table]: (typeof table)[K]["default"] };
export type SettingKey = keyof Settings;
export type SwitchKey = Extract<SettingKey, `${string}_enable`>;

export const SETTINGS: Record<SettingKey, Setting<unknown>> = table;
export const SETTING_KEYS = Object.keys(table) as SettingKey[];
