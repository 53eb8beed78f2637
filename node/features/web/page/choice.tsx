import type { JSX } from "preact";

interface Props {
	label: string;
	value: string | undefined;
	options: (string | { id: string; label: string })[];
	onChange(id: string): unknown;
}

export function Choice({ label, value, options, onChange }: Props): JSX.Element {
	const all = options.map((option) => (typeof option === "string" ? { id: option, label: option } : option));
	return (
		<select
			aria-label={label}
			title={label}
			value={value}
			onChange={({ currentTarget }) => onChange(currentTarget.value)}
		>
			{all.map(({ id, label: text }) => (
				<option key={id} value={id}>
					{text}
				</option>
			))}
		</select>
	);
}
