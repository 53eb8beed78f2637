/** A view's `watch`, for what changes with the clock or without telling. */
export function ticking(milliseconds = 1000): (changed: () => void) => () => void {
	return (changed) => {
		const timer = setInterval(changed, milliseconds);
		return () => clearInterval(timer);
	};
}
