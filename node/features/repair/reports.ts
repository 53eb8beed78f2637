import { forProcess } from "../../core/lifetimes.ts";

/** What was done to each file that is about to be opened, for the extension instance that opens it to say. */
export const reports = forProcess("repair-reports", () => new Map<string, string>());
