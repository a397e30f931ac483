// The protocol's side of a turn: one session, its prompt, and a further prompt for each reply that comes meanwhile.

import { setTimeout } from "node:timers/promises";
import {
  type ClientConnection,
  client,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type Stream,
} from "@agentclientprotocol/sdk";
import type { AcpAgent } from "../agents/acp.js";
import type { Told } from "../agents/client.js";
import { sumOf } from "../agents/common.js";
import { isObject } from "../records/validate.js";
import { foldersOf, whyRefused } from "./acp-permission.js";
import type { Progress } from "./acp-progress.js";
import type { Turn } from "./driver.js";

export const AUTH_REQUIRED = -32000;

/** How often in a turn an agent that stopped at a refusal is told to go on. */
const MOST_NUDGES = 10;
const FORGET_MS = 5000;

export class Conversation {
  readonly told: Told = {};
  tokens: number | undefined;
  heard = 0;
  /** The agent has been given its prompt. */
  hasBegun = false;
  private sessionId = "";
  private canDelete = false;
  /** Why the prompt that is under way has been cancelled. */
  private cancelledFor: "reply" | "good" | undefined;
  /** Why it was refused a permission during the latest prompt, if it was. */
  private refusal: string | undefined;
  private readonly connection: ClientConnection;

  constructor(
    private readonly agent: AcpAgent,
    private readonly turn: Turn,
    private readonly progress: Progress,
    stream: Stream,
  ) {
    this.connection = client({ name: "git-loop" })
      .onRequest("session/request_permission", ({ params }) => this.answer(params))
      .onRequest("*", ({ method }) => {
        if (agent.answers && Object.hasOwn(agent.answers, method)) return agent.answers[method];
        throw RequestError.methodNotFound(method);
      })
      .connect(stream);
  }

  /** Returns why the agent stopped. It throws the agent's errors, and when the connection closes. */
  async hold(): Promise<string> {
    await this.open();
    try {
      return await this.converse();
    } finally {
      if (this.canDelete && this.turn.env.LOOP_ANSWER) await this.forget();
    }
  }

  /** A worker that is the same client could otherwise read what a judge wrote. */
  private forget(): Promise<unknown> {
    const deleted = this.connection.agent.request("session/delete", { sessionId: this.sessionId }).catch(() => {});
    return Promise.race([deleted, setTimeout(FORGET_MS, undefined, { ref: false })]);
  }

  private async converse(): Promise<string> {
    let [text, nudges] = [this.turn.prompt, 0];
    while (this.cancelledFor !== "good") {
      this.cancelledFor = undefined;
      const stopReason = await this.prompt(text);
      const news = this.news();
      const mayGoOn = this.cancelledFor === "reply" || (!this.cancelledFor && stopReason === "end_turn");
      const refusal = this.agent.stopsAtRefusal && nudges < MOST_NUDGES ? this.refusal : undefined;
      if (!mayGoOn || (news.length === 0 && !refusal)) return stopReason;
      this.heard += news.length;
      if (refusal) nudges++;
      text = [
        ...(refusal ? [`Your last tool call was refused: ${refusal}. Nobody is watching, so do without it.`] : []),
        ...(news.length > 0 ? ["While you worked, the request got a reply:", ...news] : []),
        "Go on with the work.",
      ].join("\n");
      this.progress.line(`[told] ${text}`);
    }
    return "cancelled";
  }

  /** The protocol has no way to add to a prompt, so a reply stops that one, and starts the next in the same session. */
  passOnReplies(): void {
    if (this.hasBegun && !this.cancelledFor && this.news().length > 0) this.cancel("reply");
  }

  cancel(why: "reply" | "good"): void {
    this.cancelledFor = why;
    // If the agent has gone, `hold` says so.
    if (this.hasBegun) this.connection.agent.notify("session/cancel", { sessionId: this.sessionId }).catch(() => {});
  }

  private news(): string[] {
    try {
      return this.turn.newReplies?.().slice(this.heard) ?? [];
    } catch {
      // A reply that cannot be read now reaches the agent in another turn, before its work lands.
      return [];
    }
  }

  private async open(): Promise<void> {
    const { agent } = this.connection;
    // It is offered no files and no terminal of ours, so that all it does happens inside its own sandbox.
    const hello = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
    if (hello?.protocolVersion !== PROTOCOL_VERSION)
      throw RequestError.invalidRequest(
        undefined,
        `it speaks version ${hello?.protocolVersion} of the protocol, and not ${PROTOCOL_VERSION}`,
      );
    this.canDelete = Boolean(hello.agentCapabilities?.sessionCapabilities?.delete);
    this.told.version = hello.agentInfo?.version;
    const more = hello.agentCapabilities?.sessionCapabilities?.additionalDirectories
      ? foldersOf(this.turn).slice(1)
      : [];
    const start = () =>
      agent.request("session/new", {
        cwd: this.turn.dir,
        mcpServers: [],
        ...(more.length > 0 && { additionalDirectories: more }),
      });
    const session = await start().catch(async (error) => {
      if (error?.code !== AUTH_REQUIRED || !this.agent.login) throw error;
      await agent.request("authenticate", { methodId: this.agent.login });
      return start();
    });
    if (typeof session?.sessionId !== "string")
      throw RequestError.invalidRequest(undefined, "it gave its session no id");
    this.told.conversation = this.sessionId = session.sessionId;
    await this.chooseModel(session);
  }

  /** `models` is how agents offered the choice before there were options. */
  private async chooseModel({
    sessionId,
    configOptions,
    models,
  }: NewSessionResponse & { models?: unknown }): Promise<void> {
    const { agent } = this.connection;
    const { model } = this.agent;
    const option = [configOptions].flat().find((each) => each?.category === "model");
    if (!model) this.told.model = option?.currentValue ?? (isObject(models) ? models.currentModelId : undefined);
    else if (option) await agent.request("session/set_config_option", { sessionId, configId: option.id, value: model });
    else if (models) await agent.request("session/set_model", { sessionId, modelId: model });
  }

  private async prompt(text: string): Promise<string> {
    this.hasBegun = true;
    this.refusal = undefined;
    this.progress.said = "";
    try {
      const response = await this.connection.agent.request("session/prompt", {
        sessionId: this.sessionId,
        prompt: [{ type: "text", text }],
      });
      // Tokens are not yet in the stable protocol, though agents send them.
      const { stopReason, usage } = Object(response);
      this.tokens = sumOf([this.tokens, usage?.totalTokens]);
      return String(stopReason);
    } catch (error) {
      // Some agents answer a cancelled prompt with the error of the call that they broke off.
      if (this.cancelledFor && error instanceof RequestError) return "cancelled";
      throw error;
    }
  }

  private answer({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.cancelledFor) return { outcome: { outcome: "cancelled" } };
    const call = this.progress.call(toolCall);
    // An answer for always would outlast this call, and may outlast the run.
    const allow = options.find(({ kind }) => kind === "allow_once");
    const why = whyRefused(call, this.turn) ?? (allow ? undefined : "it cannot be allowed just once");
    this.refusal = why ?? this.refusal;
    const option = why ? options.find(({ kind }) => kind === "reject_once") : allow;
    this.progress.line(why ? `[refused] ${call.title ?? ""}: ${why}` : `[allowed] ${call.title ?? ""}`);
    return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
  }
}
