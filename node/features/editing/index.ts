import type { Kit } from "../kit.ts";

export function editing(_kit: Kit): void {}
