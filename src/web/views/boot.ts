// What the document tells its script.

import type { Claims, Facts, Tracks } from "../../morning/ledger-model.js";
import type { Code, Detail, Diff, Morning } from "../../morning/model.js";
import { shortId } from "../../text/plain.js";

/** By the path at which the server has each. */
export interface Resources {
  night: Morning;
  claims: Claims;
  tracks: Tracks;
  facts: Facts;
  [path: `request/${string}`]: Detail;
  [path: `diff/${string}`]: Diff;
}

export const requestPath = (id: string) => `request/${shortId(id)}` as const;

export const diffPath = (id: string, { base, commit }: Code) => `diff/${shortId(id)}/${base}/${commit}` as const;

export interface Boot {
  project: string;
  canAct: boolean;
  /** The pulse's, when the server made the document. */
  version?: string;
  /** A report carries all that it shows, as of that time. */
  report?: { at: string; data: Resources };
}

/** What the page asks for several times a second. */
export interface Pulse {
  /** It changes when anything else may have. */
  version: string;
  /** The last line that each running agent printed, by its request. */
  saying: Record<string, string>;
}

export interface Problem {
  code: string;
  message: string;
  hint: string;
}
