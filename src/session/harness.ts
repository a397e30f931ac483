// Which agent client is at work, and what its hooks have told us.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS, type ClientName, clientNamed } from "../agents/all.js";
import type { Actor } from "../generated/types.js";
import type { Repo } from "../git/repo.js";
import { sha256 } from "../records/record.js";
import { clip, plain } from "../text/plain.js";
import type { Environment } from "../text/secrets.js";
import type { Session } from "./session.js";
import { readState, writeState } from "./state-files.js";

/** A hint, not an identity. Hooks and MCP servers do not get a client's own variables, so `LOOP_HARNESS` tells them. */
export const detectHarness = (env: Environment): ClientName | undefined =>
  clientNamed(env.LOOP_HARNESS) ?? (Object.keys(CLIENTS) as ClientName[]).findLast((name) => CLIENTS[name].detect(env));

/** Such a shell is shown nothing that is held out, and is offered no decision. */
export const isAgentsShell = (env: Environment): boolean =>
  Boolean(detectHarness(env) || env.LOOP_REQUEST || env.LOOP_MODEL || env.LOOP_KIND === "agent");

/** A name or an id from a client, fit for a record. */
export const toldText = (value: unknown): string | undefined =>
  typeof value === "string" && value.trim() ? clip(plain(value.trim()), 100) : undefined;

export const CONVERSATIONS_DIR = "harness/conversations";

export interface Conversation {
  harness: ClientName;
  /** The client's own id for it. */
  id: string;
  subagent?: { id: string; name: string };
}

/** Ids come from outside, so they are hashed. */
const hashed = (id: string): string => sha256(id).slice(0, 32);

export const conversationFile = ({ harness, id, subagent }: Conversation, aspect: "speaker" | "turn"): string =>
  `${CONVERSATIONS_DIR}/${harness}-${hashed(id)}${subagent ? `-${hashed(subagent.id)}` : ""}.${aspect}.json`;

/** An agent or a subagent, as a hook last saw it. */
export interface Speaker extends Conversation {
  model?: string;
  call?: string;
  /** When it last did something that may write a record, in milliseconds. */
  at: number;
  /** Its turn has ended. */
  idle?: boolean;
}

/** A turn that was interrupted never ends. */
const SILENT_MS = 3_600_000;

/** Hooks can write the git directory even where the agent's sandbox cannot, and then the two keep state apart. */
const placesOf = (repo: Repo): Repo[] =>
  [...new Set([join(repo.commonDir, "loop"), repo.stateDir])].map((stateDir) => ({ ...repo, stateDir }));

/** The latest first. */
export function speakersOf(repo: Repo, harness: ClientName, conversation?: string): Speaker[] {
  const prefix = `${harness}-${conversation === undefined ? "" : hashed(conversation)}`;
  return placesOf(repo)
    .flatMap((place) => {
      const dir = join(place.stateDir, CONVERSATIONS_DIR);
      return (existsSync(dir) ? readdirSync(dir) : [])
        .filter((name) => name.startsWith(prefix) && name.endsWith(".speaker.json"))
        .flatMap((name) => readState<Speaker>(place, `${CONVERSATIONS_DIR}/${name}`) ?? []);
    })
    .sort((a, b) => b.at - a.at);
}

const versionFile = (harness: ClientName): string => `harness/${harness}.version.json`;

/** Some clients tell their version only to the MCP server. */
export const learnVersion = (repo: Repo, harness: ClientName, version: string): void =>
  writeState(repo, versionFile(harness), version);

/** What a record says of the client that writes it. Our hooks and MCP server set the `LOOP_` variables. */
export function clientFields({ repo, env, now }: Session, harness: ClientName): Partial<Actor> {
  const told = CLIENTS[harness].inShell?.(env) ?? {};
  const named = toldText(env.LOOP_CONVERSATION || told.conversation);
  const call = toldText(env.LOOP_CALL || told.call);
  // An MCP server outlives the conversation that its variables name.
  const all = speakersOf(repo, harness, env.LOOP_CALL && !env.LOOP_CONVERSATION ? undefined : named);
  const exact = call ? all.find((each) => each.call === call) : undefined;
  const own = all.filter(({ id }) => !named || id === named);
  const active = own.filter(({ idle, at }) => !idle && at > now().getTime() - SILENT_MS);
  // Whoever acted after this command had started did not start it.
  const starter = env.LOOP_CALL ? undefined : active.find(({ at }) => at <= performance.timeOrigin);
  const speaker = exact ?? starter ?? active[0] ?? own.find(({ subagent }) => !subagent);
  // A wrong guess would let a conversation review itself, and a record that names none counts as from every one.
  const only = active.length > 0 && active.every(({ id }) => id === speaker?.id) ? speaker?.id : undefined;
  const learned = () =>
    placesOf(repo)
      .map((place) => readState(place, versionFile(harness)))
      .find(Boolean);
  return {
    model: speaker?.model,
    client: harness,
    clientVersion: toldText(told.version ?? learned()),
    conversation: exact?.id || named || only || undefined,
    subagent: speaker?.subagent?.name,
  };
}
