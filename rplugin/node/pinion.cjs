// Lua runs this file to start the host, or Pi's own UI. Neovim's Node provider also loads it, under
// :UpdateRemotePlugins, and for that it must export a function and do nothing else.
module.exports = () => {};

if (require.main === module) {
	const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
	if (major < 22 || (major === 22 && minor < 19)) {
		console.error(`pinion.nvim needs Node 22.19 or later, and ${process.execPath} is ${process.version}.`);
		process.exit(1);
	}
	// The cache only helps modules that load after this call.
	require("node:module").enableCompileCache();
	require(`${__dirname}/../../dist/warm-load.cjs`).warmLoad("host.cjs", process.argv[2]);
}
