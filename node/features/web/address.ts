import { statePath } from "../../core/paths.ts";

/** Holds the `socket` of the user's running server, if there is one. The token is never written down. */
export const addressFile = (): string => statePath("web", "server.json");
