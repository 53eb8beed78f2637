// The tools and commands that deal with a peer.
import { ROOT } from "../../support/sandbox.ts";

const peer = { target: "peer" };

/** The peer stays in one turn, so that messages wait in its queue. */
export async function startPeer(rig) {
	const pi = rig.pi({ cli: ["-e", ROOT] });
	await pi.say("/coms start --cname peer");
	const { asked } = await rig.script({ text: [3_600_000] });
	await pi.say("Wait");
	await asked;
}

export async function coms({ tool, command, close, captured }) {
	async function preview() {
		await tool("coms_queue_inspect", peer);
		return { ...peer, preview_id: captured(/preview_id (\w+)/) };
	}
	await command("coms start", /Online as/);
	await command("coms status", /peer \(session_id/);
	await tool("coms_list", {}, /peer/);
	await tool("coms_task_list", peer);
	await tool("coms_task_get", { ...peer, task_id: "4" });
	await tool("coms_tasks_create", { ...peer, tasks: [{ subject: "Weigh it", description: "" }] });
	const task = { ...peer, task_id: captured(/#(\d+)/) };
	await tool("coms_task_update", { ...task, subject: "Weigh it again" });
	await tool("coms_task_delete", task);
	await tool("coms_send", { ...peer, prompt: "Hello" });
	const message = { ...peer, msg_id: captured(/msg_id ([\w-]+)/) };
	await tool("coms_get", { msg_id: message.msg_id }, /pending/);
	await tool("coms_queue_edit", { ...message, new_content: "Hello again" });
	await tool("coms_queue_prioritize", message);
	await command("coms window", /Peers of/);
	await close();
	await command("coms-queue", /Messages under way/);
	await close();
	await tool("coms_queue_delete", { ...message, ...(await preview()) });
	await tool("coms_queue_clear", await preview());
	await command("coms stop", /Offline/);
}
