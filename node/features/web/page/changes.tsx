// pidiff: the changes in one session's repository.
import type { JSX } from "preact";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Comment, Diff, FileDiff, Places, Summary } from "../wire.ts";
import { request, useAttempt, useKept } from "./api.ts";
import { Choice } from "./choice.tsx";
import { type Ask, Draft, useReview } from "./comments.tsx";
import { Counts, FileView, LINE_PX, lengthOf } from "./file-diff.tsx";
import { Problem } from "./markup.tsx";

const MODES = Object.entries({
	all: "All changes",
	branch: "Committed on this branch",
	staged: "Staged",
	unstaged: "Unstaged and untracked",
	commits: "Two commits",
	turn: "An agent turn",
}).map(([id, label]) => ({ id, label }));

function goTo(path: string): void {
	const section = document.getElementById(`file ${path}`);
	section?.scrollIntoView();
	section?.focus();
}

function Tree({ files, depth }: { files: FileDiff[]; depth: number }): JSX.Element {
	const groups = Map.groupBy(files, ({ path }) => path.split("/").slice(0, -1)[depth]);
	return (
		<>
			{[...groups].map(
				([folder, members]) =>
					folder !== undefined && (
						<details key={folder} open>
							<summary>{folder}</summary>
							<Tree files={members} depth={depth + 1} />
						</details>
					),
			)}
			{groups.get(undefined)?.map((file, index) => (
				<button key={index} type="button" class="entry" title={file.path} onClick={() => goTo(file.path)}>
					<span class="name">{file.path.split("/").at(-1)}</span> <Counts file={file} />
				</button>
			))}
		</>
	);
}

function isShownIn(files: FileDiff[], { file, side, line }: Comment): boolean {
	return files.some(
		({ path, hunks }) =>
			path === file &&
			hunks.some((hunk) => {
				const offset = line - hunk[`${side}Start`];
				return (
					offset >= 0 &&
					offset < hunk.lines.filter((text) => text[0] === " " || text[0] === (side === "old" ? "-" : "+")).length
				);
			}),
	);
}

/** How many of the first files fill the window. */
function screenful(files: FileDiff[]): number {
	let room = innerHeight / LINE_PX;
	const overflowing = files.findIndex((file) => {
		room -= lengthOf(file) + 2;
		return room < 0;
	});
	return overflowing + 1 || files.length;
}

export function Changes({ session }: { session: Summary }): JSX.Element {
	const [root, setRoot] = useState<string>();
	const [wanted, setWanted] = useState<{ mode: string; from?: string; to?: string; turn?: string }>({ mode: "all" });
	const [places, setPlaces] = useState<Places>();
	const [diff, setDiff] = useState<Diff>();
	const [layout, setLayout] = useKept("layout", innerWidth > 1100 ? "Split" : "Unified");
	const [filter, setFilter] = useState("");
	const [problem, attempt] = useAttempt();
	const loadedAt = useRef(session.revision);
	const ask: Ask = useCallback((name, params) => request(`changes/${session.id}/${name}`, { root, ...params }), [root]);
	const review = useReview(ask, root ?? places?.root);
	const { commits = [], turns = [], worktrees = [] } = places ?? {};
	// Lines wait for the worktree's name, under which comments on them are kept.
	const loaded = places && diff;
	const files = loaded?.files.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase())) ?? [];
	const first = screenful(files);

	useLayoutEffect(() => {
		let isCurrent = true;
		loadedAt.current = session.revision;
		setDiff(undefined);
		void attempt(
			Promise.all([
				ask<Diff>("diff", { ...wanted, opening: true }).then((next) => isCurrent && setDiff(next)),
				ask<Places>("places").then((next) => isCurrent && setPlaces(next)),
			]),
		);
		return () => {
			isCurrent = false;
		};
	}, [ask, wanted]);
	// The rest of a long diff is fetched once its opening is on the screen.
	useEffect(() => {
		let isCurrent = true;
		if (loaded?.total) void attempt(ask<Diff>("diff", wanted).then((whole) => isCurrent && setDiff(whole)));
		return () => {
			isCurrent = false;
		};
	}, [loaded, ask, wanted]);
	useEffect(() => {
		function step({ key, target, ctrlKey, metaKey }: KeyboardEvent): void {
			const by = { n: 1, p: -1 }[key];
			if (!by || ctrlKey || metaKey || (target as Element).matches("input, textarea, select")) return;
			const focused = document.activeElement?.closest(".file")?.id;
			// A file that became a link is listed twice.
			const paths = [...new Set(files.map(({ path }) => path))];
			const next = paths[paths.findIndex((path) => `file ${path}` === focused) + by];
			if (next) goTo(next);
		}
		addEventListener("keydown", step);
		return () => removeEventListener("keydown", step);
	});

	const written = review.comments.filter(({ body }) => body.trim()).length;
	const isStale = session.state === "idle" && session.revision !== loadedAt.current;
	return (
		<>
			<header class="row">
				{worktrees.length > 1 && (
					<Choice
						label="Worktree"
						value={root ?? places?.root}
						options={worktrees.map((id) => ({ id, label: id.split("/").at(-1) ?? id }))}
						onChange={setRoot}
					/>
				)}
				<Choice
					label="Compare"
					value={wanted.mode}
					options={MODES}
					onChange={(mode) =>
						setWanted({ mode, from: (commits[1] ?? commits[0])?.id, to: commits[0]?.id, turn: turns[0]?.id })
					}
				/>
				{wanted.mode === "commits" &&
					(["from", "to"] as const).map((end) => (
						<Choice
							key={end}
							label={end}
							value={wanted[end]}
							options={commits}
							onChange={(id) => setWanted({ ...wanted, [end]: id })}
						/>
					))}
				{wanted.mode === "turn" && (
					<Choice
						label="Turn"
						value={wanted.turn}
						options={turns}
						onChange={(turn) => setWanted({ ...wanted, turn })}
					/>
				)}
				<Choice label="Layout" value={layout} options={["Split", "Unified"]} onChange={setLayout} />
				<button type="button" onClick={() => setWanted({ ...wanted })}>
					{isStale ? "Refresh: the agent has worked" : "Refresh"}
				</button>
				<span class="gap muted">{diff && `${diff.total ?? diff.files.length} changed, against ${diff.against}`}</span>
				<button type="button" class="primary" disabled={written === 0 || review.isSending} onClick={review.publish}>
					{review.isSending ? "Waiting for the agent…" : `Send comments (${written})`}
				</button>
			</header>
			<Problem text={problem || review.problem} />
			<div class="panes">
				<aside class="tree" aria-label="Files">
					<input
						type="search"
						aria-label="Filter files"
						placeholder="Filter files"
						value={filter}
						onInput={({ currentTarget }) => setFilter(currentTarget.value)}
					/>
					<Tree files={files} depth={0} />
				</aside>
				<div class="files">
					{loaded &&
						!loaded.total &&
						review.comments
							.filter((comment) => !isShownIn(files, comment))
							.map((comment) => (
								<section key={comment.id} class="file">
									<h3>
										{comment.file}:{comment.line} <span class="muted">is not in this view</span>
									</h3>
									<Draft comment={comment} review={review} />
								</section>
							))}
					{loaded && files.length === 0 && <p class="empty">{loaded.total ? "Loading…" : "No changes."}</p>}
					{files.map((file, index) => (
						<FileView
							key={`${file.kind} ${file.path}`}
							file={file}
							split={layout === "Split"}
							review={review}
							startsNear={index < first}
						/>
					))}
				</div>
			</div>
		</>
	);
}
