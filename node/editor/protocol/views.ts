export type ViewCalls = {};

export type ViewEvents = {};
