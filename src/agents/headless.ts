import { CLIENT_NAMES, CLIENTS, clientNamed } from "./all.js";
import type { Client } from "./client.js";

/** The clients that can work with nobody watching. */
export const HEADLESS_CLIENTS = CLIENT_NAMES.filter((name) => CLIENTS[name].headless);

export function headlessOf(name: string): Client["headless"] {
  const client = clientNamed(name);
  return client && CLIENTS[client].headless;
}
