import { Cron } from "croner";

/** The fields of a stored job that say when it runs. An expression outranks an interval, and that a daily time. */
export interface Schedule {
	cron?: string;
	intervalMs?: number;
	atHour?: number;
	atMinute?: number;
}

const LEAST_MS = 10_000;
const MOST_MS = 366 * 86_400_000;

const isWithin = (value: unknown, most: number): boolean =>
	Number.isInteger(value) && Number(value) >= 0 && Number(value) <= most;

function expressionOf({ cron, atHour, atMinute = 0 }: Schedule): string {
	if (cron !== undefined) {
		// A sixth field would be seconds.
		if (!/^(@\w+|(\S+\s+){4}\S+)$/.test(String(cron).trim()))
			throw new Error("a cron expression has five fields: minute, hour, day, month and weekday");
		return cron.trim();
	}
	if (atHour === undefined) throw new Error("it has no interval, time of day or cron expression");
	if (!isWithin(atHour, 23) || !isWithin(atMinute, 59)) throw new Error("its time of day is not from 0:00 to 23:59");
	return `${atMinute} ${atHour} * * *`;
}

/** The first time after `now` that a job is due, in local time. Throws the reason if there is none. */
export function nextRun(schedule: Schedule, now: number): number {
	const { cron, intervalMs } = schedule;
	if (cron === undefined && intervalMs !== undefined) {
		if (typeof intervalMs !== "number" || !(intervalMs >= LEAST_MS && intervalMs <= MOST_MS))
			throw new Error("its interval is not from 10 seconds to a year");
		return now + intervalMs;
	}
	const times = new Cron(expressionOf(schedule));
	let next = times.nextRun(new Date(now));
	// During the hour that the end of summer time repeats, the answer can lie in its first pass.
	while (next && next.getTime() <= now) next = times.nextRun(next);
	if (!next) throw new Error(`"${cron}" never comes`);
	return next.getTime();
}

export function describe({ cron, intervalMs, atHour, atMinute = 0 }: Schedule): string {
	if (cron !== undefined) return `cron ${cron}`;
	if (intervalMs === undefined) return `daily at ${atHour}:${String(atMinute).padStart(2, "0")}`;
	const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });
	const [unit, size] = units.find(([, each]) => intervalMs % each === 0) ?? ["s", 1000];
	return `every ${intervalMs / size}${unit}`;
}
