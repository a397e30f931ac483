// What we do when a harness calls a hook.

import { delimiter, dirname } from "node:path";
import { CLIENTS, type ClientName } from "../../agents/all.js";
import type { AgentEvent, Client, Reply } from "../../agents/client.js";
import { context } from "../../change/context.js";
import { toLoopError } from "../../errors.js";
import type { Policy } from "../../policy/policy.js";
import { suggestedEvidence } from "../../rules/claims/suggest.js";
import { type Conversation, conversationFile, type Speaker, speakersOf } from "../../session/harness.js";
import { type Session, type SessionOptions, withSession } from "../../session/session.js";
import { readState, writeState } from "../../session/state-files.js";
import { plain, shellWord } from "../../text/plain.js";
import { type Payload, parsePayload } from "./payload.js";
import { workingDir } from "./place.js";
import { beginTurn, endTurn, openConversation } from "./turn.js";

export interface HookCall extends SessionOptions {
  harness: ClientName;
  /** Where the hook was started. */
  dir: string;
  input(): Promise<string>;
}

type Handler = (session: Session, payload: Payload, client: Client) => Promise<Reply>;

const prompt: Handler = async (session, { conversation }, { replies }) => {
  await beginTurn(session, conversation);
  return replies.allowPrompt;
};

const stop: Handler = async (session, { conversation, wasCutShort, wasSentBack }, { replies }) => {
  const { subagent } = conversation;
  const end = wasCutShort ? undefined : await endTurn(session, conversation, wasSentBack);
  if (end?.outcome === "sent-back" && !subagent) return replies.sendBack(askForClaim(OWES, end.policy));
  if (end?.outcome === "sent-back" && !replies.tellParent)
    return replies.sendBack(askForClaim(SUBAGENT_OWES, end.policy));
  note(session, conversation, { idle: true });
  if (end?.outcome === "sent-back") return replies.tellParent?.(askForClaim(PARENT_OWES, end.policy)) ?? {};
  if (end?.outcome !== "left-unclaimed" || subagent) return {};
  return replies.tellPerson("the agent changed code and stopped without a claim");
};

const HANDLERS: Record<AgentEvent, Handler> = {
  async start(session, { conversation }, { replies, resetsPath }) {
    await openConversation(session, conversation);
    return replies.giveContext((await context(session)).text + (resetsPath ? pathAdvice() : ""));
  },
  prompt,
  model: async () => ({}),
  tool: async () => ({}),
  stop,
  "subagent-start": prompt,
  "subagent-stop": stop,
};

function note({ repo }: Session, conversation: Conversation, news: Partial<Speaker>): void {
  const file = conversationFile(conversation, "speaker");
  const known = readState<Speaker>(repo, file);
  writeState(repo, file, { at: 0, ...known, ...conversation, ...news, model: news.model ?? known?.model });
}

/** Keeps what the agent's next command cannot see for itself: who runs it, and with which model. */
function listen(session: Session, event: AgentEvent, { conversation, model, call, mayWrite }: Payload): void {
  // A call to the model does not say whose it is. While a subagent works, its parent waits.
  const working =
    event === "model" && speakersOf(session.repo, conversation.harness, conversation.id).find(({ idle }) => !idle);
  const subagent = working ? working.subagent : conversation.subagent;
  const acts = event === "tool" ? mayWrite : event !== "subagent-stop";
  note(
    session,
    { ...conversation, subagent },
    { model, call, idle: false, ...(acts && { at: session.now().getTime() }) },
  );
}

/** It never throws: a harness takes exit status 2 for "go back to work", and would do so for ever. */
export async function answerHook(event: AgentEvent, { harness, dir, input, ...options }: HookCall): Promise<Reply> {
  try {
    const payload = parsePayload(await input(), harness);
    if ((payload.sender ?? harness) !== harness) return {};
    // A judge of `git loop run` owes no claim, and is told no fact.
    if ((options.env ?? process.env).LOOP_ANSWER) return event === "prompt" ? CLIENTS[harness].replies.allowPrompt : {};
    const { conversation, call } = payload;
    const env = {
      ...(options.env ?? process.env),
      LOOP_HARNESS: harness,
      LOOP_CONVERSATION: conversation.id,
      LOOP_CALL: call,
    };
    return await withSession(workingDir(dir, payload.dirs, conversation, env), { ...options, env }, (session) => {
      listen(session, event, payload);
      return HANDLERS[event](session, payload, CLIENTS[harness]);
    });
  } catch (thrown) {
    const { message, hint } = toLoopError(thrown);
    const problem = `the ${event} hook was skipped: ${message}${thrown instanceof SyntaxError ? "" : ` (${hint})`}`;
    options.onProgress?.(`warning: ${problem}`);
    return {
      ...(event === "prompt" && CLIENTS[harness].replies.allowPrompt),
      ...CLIENTS[harness].replies.tellPerson(plain(problem)),
    };
  }
}

function pathAdvice(): string {
  const dirs = [...new Set([process.argv[1] ?? process.execPath, process.execPath].map(dirname))].join(delimiter);
  return `\nIf your shell finds no git loop, or no node, put this before the command: PATH=${plain(shellWord(dirs))}${delimiter}"$PATH"\n`;
}

const OWES = "You changed code, and no claim covers it as it is now. Before you stop, run one of these.";
const SUBAGENT_OWES =
  "Code changed while you worked, and no claim covers it as it is now. If you changed it, run one of these. " +
  "Either way, then give your whole report again.";
const PARENT_OWES = "The subagent changed code, and made no claim. Before you stop, run one of these.";

function askForClaim(why: string, policy: Policy): string {
  const title = shellWord("<what you did>");
  return [
    why,
    "If the work is done (this runs the evidence, and stores the claim only if it passes):",
    `  git loop claim ${title} ${plain(suggestedEvidence(policy))}`,
    "If it is not done, or you need an answer first (always accepted, and never held against you):",
    `  git loop claim ${title} --blocked "<what is missing>"`,
  ].join("\n");
}
