import type { Kit } from "../kit.ts";

export function lease(_kit: Kit): void {}
