import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { cursor } from "./cursor.js";
import { gemini } from "./gemini.js";

/** Nested agents inherit each other's variables, and then the last of these that is detected counts. */
export const CLIENTS = { claude, gemini, cursor, codex };

export type ClientName = keyof typeof CLIENTS;

export const CLIENT_NAMES = (Object.keys(CLIENTS) as ClientName[]).sort();

export const clientNamed = (name: string | undefined): ClientName | undefined =>
  CLIENT_NAMES.find((each) => each === name);
