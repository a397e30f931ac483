// What we do when a harness calls a hook.

import { CLIENTS, type ClientName } from "../../agents/all.js";
import type { AgentEvent, Reply } from "../../agents/client.js";
import { toLoopError } from "../../errors.js";
import type { Policy } from "../../policy/policy.js";
import { suggestedEvidence } from "../../rules/claims/suggest.js";
import { learnModel } from "../../session/harness.js";
import { type Session, type SessionOptions, withSession } from "../../session/session.js";
import { plain, shellWord } from "../../text/plain.js";
import { context } from "../../verbs/context.js";
import { type Payload, parsePayload } from "./payload.js";
import { workingDir } from "./place.js";
import { beginTurn, type Conversation, endTurn, openConversation } from "./turn.js";

export interface HookCall extends SessionOptions {
  harness: ClientName;
  /** Where the hook was started. */
  dir: string;
  input(): Promise<string>;
}

type Handler = (session: Session, conversation: Conversation, payload: Payload) => Promise<Reply>;

const HANDLERS: Record<AgentEvent, Handler> = {
  async start(session, conversation) {
    await openConversation(session, conversation);
    return CLIENTS[conversation.harness].replies.giveContext((await context(session)).text);
  },
  async prompt(session, conversation) {
    await beginTurn(session, conversation);
    return CLIENTS[conversation.harness].replies.allowPrompt;
  },
  model: async () => ({}),
  async stop(session, conversation, { wasCutShort, wasSentBack }) {
    if (wasCutShort) return {};
    const end = await endTurn(session, conversation, wasSentBack);
    if (end.outcome === "sent-back") return CLIENTS[conversation.harness].replies.sendBack(askForClaim(end.policy));
    if (end.outcome === "settled") return {};
    return CLIENTS[conversation.harness].replies.tellPerson("the agent changed code and stopped without a claim");
  },
};

/** It never throws: a harness takes exit status 2 for "go back to work", and would do so for ever. */
export async function answerHook(event: AgentEvent, { harness, dir, input, ...options }: HookCall): Promise<Reply> {
  try {
    const payload = parsePayload(await input());
    if ((payload.sender ?? harness) !== harness) return {};
    const conversation = { harness, id: payload.conversation };
    const env = { ...(options.env ?? process.env), LOOP_HARNESS: harness, LOOP_CONVERSATION: conversation.id };
    return await withSession(workingDir(dir, payload.dirs, conversation, env), { ...options, env }, (session) => {
      if (payload.model) learnModel(session, harness, conversation.id, payload.model);
      return HANDLERS[event](session, conversation, payload);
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

function askForClaim(policy: Policy): string {
  const title = shellWord("<what you did>");
  return [
    "You changed code, and no claim covers it as it is now. Before you stop, run one of these.",
    "If the work is done (this runs the evidence, and stores the claim only if it passes):",
    `  git loop claim ${title} ${plain(suggestedEvidence(policy))}`,
    "If it is not done, or you need an answer first (always accepted, and never held against you):",
    `  git loop claim ${title} --blocked "<what is missing>"`,
  ].join("\n");
}
