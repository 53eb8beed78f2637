import { StringEnum } from "@earendil-works/pi-ai";
import { type Static, Type } from "typebox";
import type { Kit } from "../../kit.ts";

const optional = (description: string) => Type.Optional(Type.String({ description }));

const parameters = Type.Object({
	subject: Type.String({ description: "What the image shows" }),
	action: optional("What the subject is doing"),
	scene: optional("Where it is"),
	composition: optional("Framing and viewpoint"),
	lighting: optional("The light"),
	style: optional("Medium and look"),
	text: optional("Words to draw in the image"),
	aspect_ratio: Type.Optional(StringEnum(["1:1", "3:4", "4:3", "9:16", "16:9"])),
});

export type Description = Static<typeof parameters>;

export function addImageTool(kit: Kit): void {
	kit.tools.add({
		name: "generate_image",
		label: "Generate Image",
		namespace: { name: "image", description: "generate_image" },
		description: "Generate an image from a description with Gemini, and return the path of its file.",
		parameters,
		execute: async (_id, description, signal, _onUpdate, ctx) =>
			(await import("./generate.ts")).generate(description, kit.settings(ctx).image_model, signal, ctx),
	});
}
