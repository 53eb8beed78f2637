// The undici dispatcher that Pi installs for `fetch`. Pi's bundle has its own copy of that library, so we import none.
const DISPATCHER = Symbol.for("undici.globalDispatcher.2");

/** The option that makes `fetch` pass by any proxy. */
export function withoutProxy(): object {
	const { constructor: Dispatcher } = Reflect.get(globalThis, DISPATCHER);
	return { dispatcher: new Dispatcher({ noProxy: "*" }) };
}

/** Passes every later request through an undici interceptor. */
export function intercept<Dispatch>(interceptor: (dispatch: Dispatch) => Dispatch): void {
	Reflect.set(globalThis, DISPATCHER, Reflect.get(globalThis, DISPATCHER).compose(interceptor));
}
