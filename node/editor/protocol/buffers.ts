export type BufferCalls = {};

export type BufferEvents = {};
