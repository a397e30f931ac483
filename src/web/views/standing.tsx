// How a request's standing looks, wherever it is shown.

import { costText } from "../../rules/requests/budget.js";
import type { Standing } from "../../rules/run/standing.js";
import { plural } from "../../text/plain.js";
import { Badge, duration, StatusBadge, Time, type Tone } from "./parts.js";

const FAILURES = ["gave up", "conflicts", "failed its review", "not delivered", "stopped"];

export function toneOfStanding({ group, label, isTaken }: Standing): Tone {
  if (group === "waiting") return FAILURES.includes(label) ? "bad" : "warn";
  if (group === "running") return "busy";
  return group === "landed" && !isTaken ? "good" : "quiet";
}

/** Work that has not landed shows no grade, which would read as a pass. */
export const Badges = ({ standing }: { standing: Standing }) => (
  <span class="badges">
    <Badge tone={toneOfStanding(standing)}>{standing.label}</Badge>
    {standing.group === "landed" && standing.proof && <StatusBadge status={standing.proof} />}
  </span>
);

export const Spending = ({ standing: { attempts, cost, ms, at, pr } }: { standing: Standing }) => (
  <>
    {pr && (
      // The page's own address holds its token.
      <a href={pr.url} target="_blank" rel="noreferrer">
        pull request {pr.number}
      </a>
    )}
    {attempts > 0 && <span>{plural(attempts, "attempt")}</span>}
    {cost > 0 && <span>cost {costText(cost)}</span>}
    {ms >= 1000 && <span>{duration(ms)}</span>}
    <span>
      <Time at={at} />
    </span>
  </>
);
