// Whatever is exported here keeps working in every later release.
export { LoopError } from "./errors.js";
export type { RemoteOptions } from "./exchange/remote.js";
export { type LoopOptions, openLoop, openRemote } from "./library/loop.js";
export type { Loop, LoopReader, LoopRecord } from "./library/types.js";
export type { Fact } from "./rules/facts/fact.js";
export type { Gate } from "./rules/gate/gate.js";
