// An agent that speaks the Agent Client Protocol. This loads the protocol's SDK, so import it on use.

import { stripVTControlCharacters } from "node:util";
import { RequestError } from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../agents/acp.js";
import type { ClientFault } from "../agents/client.js";
import { faultInError, faultInPhrases, lastLineOf } from "../agents/faults.js";
import type { Session } from "../session/session.js";
import { clip, plain } from "../text/plain.js";
import { elapsed } from "../text/time.js";
import { AUTH_REQUIRED, Conversation } from "./acp-conversation.js";
import { Progress } from "./acp-progress.js";
import { Wire } from "./acp-wire.js";
import type { Turn, TurnResult } from "./driver.js";
import { type Supervised, supervise } from "./supervise.js";

/** How long an agent has to stop its tools and say what it spent, before it is killed. */
const GRACE_MS = 2000;
/** A program that is no agent, or that waits for a login, would otherwise take the whole of the silence. */
const START_MS = 120_000;
const POLL_MS = 500;

type Ending = Pick<TurnResult, "end" | "fault">;

export async function runAcp(session: Session, agent: AcpAgent, silenceMs: number, turn: Turn): Promise<TurnResult> {
  const progress = new Progress(turn.onOutput);
  const wire = new Wire(progress);
  const conversation = new Conversation(agent, turn, progress, wire.stream);
  const kill = new AbortController();
  const graces: NodeJS.Timeout[] = [];
  const killSoon = () => graces.push(setTimeout(() => kill.abort(), GRACE_MS).unref());
  const abort = () => {
    conversation.cancel("good");
    if (conversation.hasBegun) killSoon();
    else kill.abort();
  };
  if (turn.signal.aborted) abort();
  turn.signal.addEventListener("abort", abort);

  let cutShort: string | undefined;
  const cut = (how: string) => {
    cutShort ??= how;
    kill.abort();
  };
  let [isPaused, startingMs] = [false, 0];
  const poll = setInterval(() => {
    if (isPaused) return;
    conversation.passOnReplies();
    startingMs += conversation.hasBegun ? 0 : POLL_MS;
    if (startingMs > START_MS) cut(`it was ended after ${elapsed(START_MS)}`);
  }, POLL_MS);

  const talk = conversation.hold().then(
    (stopReason) => ({ stopReason, error: undefined }),
    (error: unknown) => ({ stopReason: undefined, error }),
  );
  talk.then(() => {
    clearInterval(poll);
    wire.input.end();
    killSoon();
  });
  const ended = await supervise(agent, silenceMs, turn, {
    input: wire.input,
    signal: kill.signal,
    onPause(now) {
      isPaused = now;
    },
    onOutput(chunk, stream) {
      if (stream === "stderr") progress.addStderr(chunk);
      else if (wire.isFlooded) cut("it was ended for printing too much");
      else return wire.receive(chunk);
      return false;
    },
  }).finally(async () => {
    turn.signal.removeEventListener("abort", abort);
    wire.close();
    await talk;
    for (const timer of graces) clearTimeout(timer);
  });

  const { stopReason, error } = await talk;
  const { output, cost, currency = "USD" } = progress;
  const { told, tokens, heard, hasBegun } = conversation;
  if (cost && String(currency).toUpperCase() !== "USD")
    session.say(
      `warning: the agent gave its cost in ${plain(clip(String(currency), 20))}, which is counted as if it were dollars`,
    );
  const used = { output, cost, tokens, told, heard };
  if (turn.signal.aborted) return { ...used, end: { kind: "aborted" } };
  const ending =
    stopReason !== undefined
      ? stopped(stopReason, progress.said)
      : error instanceof RequestError
        ? failed(error)
        : died({ ...ended, cutShort: cutShort ?? ended.cutShort }, hasBegun, progress.stderr, wire.rubbish);
  if (ending.end.kind !== "crashed") return { ...used, ...ending };
  progress.line(`[ended] ${ending.end.how}`);
  // An agent that never got its prompt has failed at no work, and would fail in the same way for every request.
  const unstarted: ClientFault | undefined = hasBegun ? undefined : { kind: "refused", words: ending.end.how };
  return { ...used, end: ending.end, fault: ending.fault ?? unstarted };
}

const crashed = (how: string, fault?: ClientFault): Ending => ({ end: { kind: "crashed", how }, fault });

const STOPS: Record<string, string> = {
  max_tokens: "its model reached its limit of tokens",
  max_turn_requests: "it reached its limit of requests in one turn",
  refusal: "its model refused to go on",
  cancelled: "it cancelled its own turn",
};

function stopped(reason: string, said: string): Ending {
  if (reason !== "end_turn")
    return crashed(
      Object.hasOwn(STOPS, reason)
        ? String(STOPS[reason])
        : `it stopped for a reason that the protocol lacks: ${clip(reason, 80)}`,
    );
  // Some clients give their model's error as the agent's last words, and end the turn as if all were well.
  const fault = /^(Error|Ran into this error): /.test(said) ? faultInError(said) : undefined;
  return { end: { kind: "finished" }, fault: fault && { ...fault, unlessWorked: true } };
}

function failed({ code, message, data }: RequestError): Ending {
  const details =
    data === undefined || data === null ? "" : ` ${typeof data === "string" ? data : JSON.stringify(data)}`;
  const words = clip(`${message}${details}`, 600);
  // Gemini CLI gives the model's HTTP status as the code. Others use the code for a login for any error.
  const fault = faultInError(words, code >= 400 && code < 600 ? code : undefined);
  return crashed(
    `it answered with an error: ${words}`,
    fault ?? (code === AUTH_REQUIRED ? { kind: "refused", words, unlessWorked: true } : undefined),
  );
}

function died({ exit, cutShort }: Supervised, hasBegun: boolean, stderr: string, rubbish: string | undefined): Ending {
  const last = clip(lastLineOf(stripVTControlCharacters(stderr)), 300);
  const how = [
    cutShort ?? `it exited with ${exit ?? "a signal"}`,
    hasBegun
      ? cutShort
        ? ""
        : " before its turn had ended"
      : " without starting a session of the Agent Client Protocol",
    rubbish ? `; it printed "${clip(rubbish, 200)}", which is no message of the protocol` : "",
    last ? `; its last line on standard error: ${last}` : "",
  ].join("");
  const fault = faultInPhrases(last) ?? faultInPhrases(clip(rubbish ?? "", 300));
  return crashed(how, fault && { ...fault, unlessWorked: true });
}
