import { clip, plain, shortId } from "../text/plain.js";
import type { Entry } from "./record.js";

/** What a record says, as one safe line: for logs and for the subjects of ledger commits. */
export const summaryOf = (entry: Entry, max = 100): string => clip(plain(clip(marked(entry), max)), max);

function marked(entry: Entry): string {
  const text = describe(entry);
  return entry.erased && !text.includes("[erased") ? `${text} [erased]` : text;
}

function describe(entry: Entry): string {
  const about = entry.about?.[0] ? shortId(entry.about[0]) : undefined;
  switch (entry.type) {
    case "claim":
    case "request":
      return entry.body.title;
    case "attempt":
      return `${entry.body.title}: ${entry.body.check ?? entry.body.run} did not pass`;
    case "identity":
      return [entry.actor.name, entry.actor.role, entry.actor.model].filter(Boolean).join(", ");
    case "verdict": {
      const subject = about ?? (entry.body.kind === "import" ? "earlier work" : "the required checks");
      return `${entry.body.kind === "run" ? "" : `${entry.body.kind}: `}${entry.body.result} for ${subject}`;
    }
    case "draw":
      return `${about} ${entry.body.checked ? "drawn for a check" : "not re-run"} (p = ${entry.body.p.toFixed(2)})`;
    case "withdrawal":
      return `${about}: ${entry.body.why}`;
    case "observation": {
      const { entity, alias, fields, cleared = [], deliberate } = entry.body;
      const what = alias === undefined ? [...Object.keys(fields), ...cleared].join(", ") : `is also ${alias}`;
      return `${deliberate ? "corrected: " : ""}${entity} ${what}`;
    }
    case "correction":
      return `${entry.body.entity} ${entry.body.field}: ${shortId(entry.body.winner)} holds (${entry.body.rule})`;
    case "event":
      return `${entry.body.kind} ${about}${entry.body.text ? `: ${entry.body.text}` : ""}`;
    case "violation":
      return `${entry.body.rule}${entry.body.where ? ` in ${entry.body.where}` : ""}`;
    case "erasure":
      return `${about}: ${entry.body.why}`;
    case "escalation":
      return `${entry.body.breach}: ${entry.body.message}`;
  }
}
