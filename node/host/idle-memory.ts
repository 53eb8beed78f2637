import type { Seat } from "./seat.ts";

const IDLE_MS = 1000;
/** Below this, what is given back is not worth a tenth of a second. A steady stream stays below it. */
const LEAST_BYTES = 16 * 2 ** 20;

/**
 * V8 grows its space for new objects during a burst of work, and keeps those 30 to 60 MB while nothing happens. A full
 * collection, which only the inspector offers without a flag, gives them back.
 */
export function shrinkWhenIdle(seat: Seat, isWorking: () => boolean): void {
	async function shrink(): Promise<void> {
		const { getHeapSpaceStatistics } = await import("node:v8");
		const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
		if (isWorking() || (young?.space_size ?? 0) < LEAST_BYTES) return;
		const inspector = new (await import("node:inspector/promises")).Session();
		inspector.connect();
		await inspector.post("HeapProfiler.collectGarbage").finally(() => inspector.disconnect());
	}
	const timer = setTimeout(() => shrink().catch(console.error), IDLE_MS).unref();
	seat.on("changed", () => timer.refresh());
}
