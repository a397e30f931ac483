// The library's whole contract. Each method is the command of that name: it takes the command's arguments, then its
// options in camel case, and resolves to what `--json` prints.

import type { ReviewOptions } from "../evidence/review/review.js";
import type { Verification, VerifyOptions } from "../evidence/verify/verify.js";
import type { Synced } from "../exchange/sync.js";
import type { RecordType } from "../records/record.js";
import type { Context } from "../rules/context/fit.js";
import type { Blame } from "../rules/facts/blame.js";
import type { Fact } from "../rules/facts/fact.js";
import type { Gate } from "../rules/gate/gate.js";
import type { Status } from "../rules/health/attention.js";
import type { Health } from "../rules/health/health.js";
import type { Shown } from "../rules/status.js";
import type { TrustReport } from "../rules/trust/report.js";
import type { PathQueryOptions } from "../session/facts/read.js";
import type { ClaimOptions } from "../verbs/claim.js";
import type { ContextOptions } from "../verbs/context.js";
import type { LogOptions } from "../verbs/log.js";
import type { RequestOptions } from "../verbs/request.js";
import type { CorrectOptions, SetOptions } from "../verbs/set.js";
import type { Waited, WaitOptions } from "../verbs/wait.js";

/** A record as stored, plus `id`, plus `status` for a claim or a request. */
export type LoopRecord<T extends RecordType = RecordType> = Shown<T>;

/** What needs only the records. */
export interface LoopReader {
  /** Newest first. */
  log(options?: LogOptions): Promise<LoopRecord[]>;
  show(id: string): Promise<LoopRecord>;
  status(options?: { limit?: number }): Promise<Status>;
  /** Of a claim or a request. A closed gate is an answer, not an error. */
  gate(id: string): Promise<Gate>;
  get(entity: string, options?: { at?: string }): Promise<Fact>;
  blame(entity: string, options?: { at?: string }): Promise<Blame>;
  query(type: string, options?: Omit<PathQueryOptions, "type">): Promise<Fact[]>;
  trust(actor?: string): Promise<TrustReport>;
  health(options?: { limit?: number }): Promise<Health>;
}

type FactOptions<Options> = Omit<Options, "entity" | "fields">;

/** One clone. It holds nothing open between calls, and each call sees the latest records. */
export interface Loop extends LoopReader {
  claim(title: string, options: Omit<ClaimOptions, "title">): Promise<LoopRecord<"claim">>;
  withdraw(id: string, options: { why: string }): Promise<LoopRecord<"withdrawal">>;
  /** `records` is what `--json` prints. Failing evidence is a verdict, not an error. */
  verify(options?: VerifyOptions): Promise<Pick<Verification, "records" | "refused">>;
  review(id: string, options: Omit<ReviewOptions, "id">): Promise<LoopRecord<"verdict">>;
  gate(target: string | { range: string }): Promise<Gate>;
  context(options?: ContextOptions): Promise<Context>;

  set(
    entity: string,
    fields: Record<string, unknown>,
    options?: FactOptions<SetOptions>,
  ): Promise<LoopRecord<"observation">>;
  correct(
    entity: string,
    fields: Record<string, unknown>,
    options: FactOptions<CorrectOptions>,
  ): Promise<LoopRecord<"observation">>;

  request(title: string, options?: Omit<RequestOptions, "title">): Promise<LoopRecord<"request">>;
  take(id: string, options?: { lease?: string }): Promise<LoopRecord<"event">>;
  progress(id: string, options?: { text?: string; cost?: number }): Promise<LoopRecord<"event">>;
  reply(id: string, text: string): Promise<LoopRecord<"event">>;
  cancel(id: string, options?: { why?: string }): Promise<LoopRecord<"event">>;
  wait(id: string, options?: Omit<WaitOptions, "id">): Promise<Waited>;

  sync(remote?: string, options?: { fetchOnly?: boolean }): Promise<Synced>;
  /** Stored records, or drafts with a `type` and a `body`: all of them in one write, or none. */
  add(values: readonly object[]): Promise<{ id: string }[]>;
  /** Every stored record, those of later releases too. */
  export(): AsyncIterable<{ id: string }>;
}
