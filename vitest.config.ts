import { defineConfig } from "vitest/config";

export default defineConfig({
	test: {
		include: ["test/**/*.test.ts"],
		// Tests mostly wait on real processes, so deadlines are generous and only bound a failure.
		testTimeout: 60_000,
		expect: { poll: { timeout: 20_000, interval: 25 } },
		maxWorkers: 3,
	},
});
