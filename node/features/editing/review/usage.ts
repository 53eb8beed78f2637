/** What may follow `:Pi review`. */
export const REVIEW_ARGUMENTS = [
	{ value: "turn", description: "Review the last turn that changed files" },
	{ value: "session", description: "Review the whole session" },
	{ value: "keep", description: "Keep the hunk at the cursor" },
	{ value: "keep file", description: "Keep all hunks of this file" },
	{ value: "keep all", description: "Keep everything" },
	{ value: "revert", description: "Revert the hunk at the cursor" },
	{ value: "revert file", description: "Revert this file" },
	{ value: "revert all", description: "Revert everything that is surely the agent's" },
	{ value: "undo", description: "Take back the last revert" },
	{ value: "comment", description: "Comment on the hunk at the cursor" },
	{ value: "send", description: "Send the comments as the next prompt" },
	{ value: "diff", description: "Show this file side by side" },
	{ value: "conflict", description: "Show unsaved text beside the disk's version" },
	{ value: "close", description: "End the review" },
];
