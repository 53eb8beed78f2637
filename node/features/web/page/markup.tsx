// The only place where text becomes HTML. Both libraries escape all of their input.
import hljs from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

const MOST_HIGHLIGHTED = 100_000;

function highlight(code: string, language: string): string {
	const known = code.length < MOST_HIGHLIGHTED && hljs.getLanguage(language);
	return hljs.highlight(code, { language: known ? language : "plaintext", ignoreIllegals: true }).value;
}

let markdown: InstanceType<typeof MarkdownIt> | undefined;

/** The parser is made at first use, which pidiff never has. */
function rendered(text: string): string {
	markdown ??= new MarkdownIt({ html: false, highlight }).disable("image");
	return markdown.render(text);
}

function Html({ html, kind }: { html: string; kind: string }): JSX.Element {
	return <div class={kind} dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Markdown({ text }: { text: string }): JSX.Element {
	return <Html kind="markdown" html={useMemo(() => rendered(text), [text])} />;
}

/** Highlights lines together, so that a comment or string of several is right, and gives each by itself. */
export function highlighted(lines: string[], path: string): JSX.Element[] {
	const open: string[] = [];
	return highlight(lines.join("\n"), path.split(/[./]/).at(-1) ?? "")
		.split("\n")
		.map((line) => {
			const start = open.join("");
			for (const [tag] of line.matchAll(/<span[^>]*>|<\/span>/g)) tag === "</span>" ? open.pop() : open.push(tag);
			return <Html kind="code" html={start + line + "</span>".repeat(open.length)} />;
		});
}

export function Problem({ text }: { text: string | undefined }): JSX.Element | null {
	return text ? (
		<p class="problem" role="alert">
			{text}
		</p>
	) : null;
}
