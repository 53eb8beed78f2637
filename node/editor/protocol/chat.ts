export type ChatCalls = {};

export type ChatEvents = {};
