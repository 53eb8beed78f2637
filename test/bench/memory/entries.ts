const words = (text) => text.split(",");
const VERBS = words(
	"Refactored,Documented,Fixed a crash in,Added tests for,Sped up,Removed dead code from,Upgraded,Added logging to,Reviewed,Split up",
);
const PARTS = words("billing,search,login,upload,export,cache,report,admin,email,order");
const KINDS = words("service,page,worker,client,schema,script,handler,queue,form,config");

/** A topic file of `count` different entries, about the things that the queries are about. */
export function filler(count) {
	const pick = (list, n) => list[Math.floor(n) % 10];
	const line = (_, n) =>
		`- [done] ${pick(VERBS, n)} the ${pick(PARTS, n / 10)} ${pick(KINDS, n / 100)} in sprint ${Math.floor(n / 1000) + 1}\n`;
	return `# Completions\n\n${Array.from({ length: count }, line).join("")}`;
}
