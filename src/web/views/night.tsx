// The night: what needs a decision first, and then what is running and what has landed.

import type { ComponentChildren } from "preact";
import type { Morning } from "../../morning/model.js";
import { costText } from "../../rules/requests/budget.js";
import type { Standing } from "../../rules/run/standing.js";
import { clip, plural, shortId } from "../../text/plain.js";
import { Command, duration, Empty, LeftOut, LinkTo, number, Text, Time } from "./parts.js";
import { Badges, Spending, toneOfStanding } from "./standing.js";

const LISTS = {
  waiting: "Needs a person",
  asks: "Questions and approvals",
  running: "Running",
  landed: "Landed",
  queued: "For the next run",
  open: "Open requests",
  leftOut: "Left out",
  earlier: "Ended lately",
} as const;

/** In the order in which a person goes through them: what waits is oldest first, so that work comes before what builds on it. */
export const listsOf = (morning: Morning) =>
  (Object.keys(LISTS) as (keyof typeof LISTS)[])
    .map((name) => ({
      name,
      heading: LISTS[name],
      items: ["waiting", "asks", "landed"].includes(name) ? morning[name].toReversed() : morning[name],
    }))
    .filter(({ items }) => items.length > 0);

interface Props {
  morning: Morning;
  saying?: Record<string, string>;
  /** The way into the first decision. */
  children?: ComponentChildren;
}

export function Night({ morning, saying = {}, children }: Props) {
  const { waiting, asks, running, landed, cost, ms, merges, more, unknown } = morning;
  const lists = listsOf(morning);
  const needed = waiting.length + asks.length;
  const untaken = landed.filter(({ isTaken }) => !isTaken).length;
  const figures = {
    "need a person": number(waiting.length),
    running: number(running.length),
    landed: number(landed.length),
    cost: cost > 0 ? costText(cost) : "0",
    "of work": duration(ms),
  };
  return (
    <div class="column">
      <div class="headline">
        <h1 tabIndex={-1}>
          {needed > 0
            ? `${plural(needed, "decision waits", "decisions wait")} for you`
            : running.length > 0
              ? "The run is at work"
              : "No decision waits for you"}
        </h1>
        {children}
      </div>
      {unknown > 0 && <Empty>Records from a later release, not shown: {number(unknown)}. Upgrade git-loop.</Empty>}
      <ul class="card figures" aria-label="The night in figures">
        {Object.entries(figures).map(([label, value]) => (
          <li>
            <b>{value}</b> <span>{label}</span>
          </li>
        ))}
      </ul>
      {lists.length === 0 && (
        <Empty>
          No requests yet. Hand out work with <code>git loop request</code>, and start on it with{" "}
          <code>git loop run</code>.
        </Empty>
      )}
      {lists.map(({ name, heading, items }) => (
        <section key={name} aria-label={heading}>
          <div class="heading">
            <h2>
              {heading} <span class="count">{number(items.length)}</span>
            </h2>
            {name === "landed" && merges.length > 0 && (
              <span class="take">
                <span class="note">
                  To take {untaken === 1 ? "it" : untaken === items.length ? "them" : `the ${untaken} not yet merged`}
                </span>
                {merges.map((merge) => (
                  <Command>{merge}</Command>
                ))}
              </span>
            )}
          </div>
          <ul class="card rows">
            {items.map((standing) => (
              <Row key={standing.id} standing={standing} saying={saying[standing.id]} />
            ))}
          </ul>
          {name === "open" && <LeftOut count={more} noun="more" command="git loop log --type request" />}
        </section>
      ))}
      {morning.attention.map((section) => (
        <Attention key={section.name} section={section} />
      ))}
    </div>
  );
}

function Row({ standing, saying }: { standing: Standing; saying?: string }) {
  const { id, title, reason, checked, tally, group } = standing;
  return (
    <li class={`row ${toneOfStanding(standing)} ${group}`} data-id={shortId(id)}>
      <div class="title">
        <LinkTo view="request" item={id}>
          <Text>{clip(title, 200)}</Text>
        </LinkTo>
      </div>
      <Badges standing={standing} />
      {reason && (
        <p class="reason">
          <Text>{clip(reason, 400)}</Text>
        </p>
      )}
      {group === "running" && saying && (
        <p class="saying">
          <Text>{saying}</Text>
        </p>
      )}
      {group !== "running" &&
        [...checked, ...(tally ? [tally] : [])].map((line) => (
          <p class="note">
            <Text>{line}</Text>
          </p>
        ))}
      <p class="note meta">
        <Spending standing={standing} />
      </p>
    </li>
  );
}

function Attention({ section: { name, heading, count, items } }: { section: Morning["attention"][number] }) {
  const isFact = name === "contested" || name === "stale";
  return (
    <section aria-label={heading}>
      <div class="heading">
        <h2>
          {heading} <span class="count">{number(count)}</span>
        </h2>
      </div>
      <ul class="card rows">
        {items.map(({ id, at, text, hint }) => (
          <li key={id} class={`row ${name === "failed" || name === "stuck" ? "bad" : "warn"}`}>
            <div class="title">
              {name === "stuck" ? (
                <Text>{text}</Text>
              ) : (
                <LinkTo view={isFact ? "facts" : "claims"} item={id}>
                  <Text>{isFact ? `${id}: ${text}` : text}</Text>
                </LinkTo>
              )}
            </div>
            {hint && (
              <p class="note">
                <code>
                  <Text>{hint}</Text>
                </code>
              </p>
            )}
            <p class="note meta">{at && <Time at={at} />}</p>
          </li>
        ))}
      </ul>
      <LeftOut count={count - items.length} noun="more" command={`git loop status -n ${count}`} />
    </section>
  );
}
