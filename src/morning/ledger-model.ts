// The ledger beyond the night, as plain data: claims, track records and facts.

import type { Proof } from "../generated/types.js";
import type { ClaimStatus } from "../rules/claims/claims.js";
import type { Staleness } from "../rules/facts/fact.js";
import type { Series } from "../rules/trust/history.js";
import type { JudgeTrack } from "../rules/trust/judges.js";
import type { Track } from "../rules/trust/report.js";
import type { Code, Finding } from "./model.js";

export interface VerdictItem {
  result: string;
  by: string;
  at: string;
  counts: boolean;
  /** Its kind and its weight. */
  note: string;
  lines: string[];
}

export interface ClaimItem {
  id: string;
  at: string;
  title: string;
  actor: string;
  status: ClaimStatus;
  proof?: Proof;
  /** "waived", and the kinds of its flags. */
  marks: string[];
  /** It broke or dropped an old test. */
  isGrave: boolean;
  fields: [label: string, lines: string[]][];
  closes: { request: string; item?: string }[];
  verdicts: VerdictItem[];
  findings: Finding[];
  /** The change, where this clone has it and it is worth reading. */
  code?: Code;
}

export interface Claims {
  /** Newest first. */
  items: ClaimItem[];
  /** Of every claim in the ledger, listed or not. */
  counts: [status: ClaimStatus, count: number][];
  /** The shares of the grades, in words. */
  grades: string;
  /** Each with a count for each of `counts`. */
  days: { day: string; counts: number[] }[];
  more: number;
}

export interface Tracks {
  tracks: Track[];
  series: Series[];
  judges: JudgeTrack[];
  /** Actors with shorter records. */
  more: number;
}

export interface FactField {
  name: string;
  /** Undefined where it was cleared. */
  value?: string;
  contested: boolean;
  stale?: Staleness;
  by: string;
  at: string;
  notes: string[];
  because?: { id: string; status?: ClaimStatus };
  beat: string[];
}

export interface Facts {
  /** The contested and the stale first, then the latest. `more` counts fields. */
  entities: { entity: string; aliases: string[]; fields: FactField[]; more: number }[];
  more: number;
}
