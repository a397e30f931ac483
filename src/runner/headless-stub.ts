import type { Agent } from "./agent.js";
export const HEADLESS_CLIENTS: string[] = [];
export const headlessOf = (_: string): ((model?: string) => Pick<Agent, "command" | "env" | "read">) | undefined =>
  undefined;
