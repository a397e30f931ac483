// The timeline of claims. Its filters are part of the address.

import type { ComponentChildren } from "preact";
import type { ClaimItem, Claims } from "../../morning/ledger-model.js";
import { clip, plain, shortId } from "../../text/plain.js";
import { FindingView } from "./findings.js";
import { type Navigation, Opening } from "./opening.js";
import {
  Badge,
  Command,
  Empty,
  Field,
  LeftOut,
  LinkTo,
  Notes,
  number,
  StatusBadge,
  Text,
  Time,
  toneOf,
  wordsFor,
} from "./parts.js";
import { ClaimsADay } from "./plots.js";

interface Props {
  claims: Claims;
  navigation?: Navigation;
  diffOf?(claim: ClaimItem): ComponentChildren;
}

function matches(claim: ClaimItem, { words = "", status, actor, since = "" }: Record<string, string>): boolean {
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  const { id, title, marks, fields, verdicts, findings } = claim;
  const said = () => [
    [id, title, claim.actor, marks, fields.map(([, lines]) => lines), verdicts.map(({ lines }) => lines)],
    findings.map(({ tests }) => tests.map(({ name, message }) => [name, message])),
  ];
  const text = wanted.length > 0 ? String(said()).toLowerCase() : "";
  return (
    (!status || claim.status === status) &&
    (!actor || claim.actor === actor) &&
    claim.at >= since &&
    wanted.every((word) => text.includes(word))
  );
}

export function ClaimsView({ claims, navigation, diffOf }: Props) {
  const { items, counts, grades, days, more } = claims;
  const shown = items.filter((claim) => matches(claim, navigation?.address.query ?? {}));
  return (
    <div class="column wide">
      <h1 tabIndex={-1}>Claims</h1>
      <section class="card overview" aria-label="All claims in the ledger">
        <ul class="figures">
          {/* A zero among the first four says something. */}
          {counts.map(
            ([status, count], at) =>
              (count > 0 || at < 4) && (
                <li class={`keyed ${toneOf(status)}`}>
                  <b>{number(count)}</b> <span>{wordsFor(status)}</span>
                </li>
              ),
          )}
        </ul>
        <p class="note">
          Of the whole ledger, whatever the filters below. Only “verified” is a pass{grades && `: ${grades}`}.
        </p>
        {days.length > 0 && <ClaimsADay claims={claims} />}
      </section>
      {navigation && items.length > 0 && <Filters items={items} shown={shown.length} navigation={navigation} />}
      {shown.length === 0 ? (
        <Empty>{items.length + more > 0 ? "No claim here matches." : "No claims yet."}</Empty>
      ) : (
        <ol class="card openings">
          {shown.map((claim) => (
            <li key={claim.id} data-status={claim.status}>
              <Opening item={shortId(claim.id)} navigation={navigation} summary={<Summary claim={claim} />}>
                {() => (
                  <>
                    <Body claim={claim} />
                    {diffOf?.(claim)}
                  </>
                )}
              </Opening>
            </li>
          ))}
        </ol>
      )}
      <LeftOut count={more} noun="older claims, which the filters do not search" command="git loop log" />
    </div>
  );
}

function Filters({
  items,
  shown,
  navigation: { address, go },
}: {
  items: ClaimItem[];
  shown: number;
  navigation: Navigation;
}) {
  const bound = (name: string) => ({
    value: address.query[name] ?? "",
    onInput: ({ currentTarget }: { currentTarget: unknown }) =>
      go(
        {
          ...address,
          item: undefined,
          query: { ...address.query, [name]: (currentTarget as { value: string }).value },
        },
        true,
      ),
  });
  const choice = (name: "status" | "actor", label: string, words: (value: string) => string) => (
    <label>
      {label}
      <select {...bound(name)}>
        <option value="">all</option>
        {[...new Set([...items.map((claim) => claim[name]), address.query[name] ?? ""])]
          .filter(Boolean)
          .sort()
          .map((value) => (
            <option value={value}>{plain(words(value))}</option>
          ))}
      </select>
    </label>
  );
  return (
    <search class="filters">
      <label class="grows">
        Search <input type="search" placeholder="title, id, command or test" {...bound("words")} />
      </label>
      {choice("status", "Status", wordsFor)}
      {choice("actor", "Actor", (name) => clip(name, 40))}
      <label>
        Since <input type="date" {...bound("since")} />
      </label>
      <output class="note">
        {shown} of {items.length} shown
      </output>
    </search>
  );
}

/** A pass that broke an old test is not green. */
const Summary = ({ claim: { status, title, proof, marks, isGrave, actor, at } }: { claim: ClaimItem }) => (
  <>
    <Badge tone={isGrave && toneOf(status) === "good" ? "warn" : toneOf(status)}>{wordsFor(status)}</Badge>
    <span class="title">
      <Text>{title}</Text>{" "}
      <span class="badges">
        {proof && !isGrave && <StatusBadge status={proof} />}
        {marks.map((mark) => (
          <Badge tone={isGrave ? "bad" : "warn"}>{mark}</Badge>
        ))}
      </span>
    </span>
    <span class="note meta">
      <span>
        <Text>{clip(actor, 40)}</Text>
      </span>
      <span>
        <Time at={at} />
      </span>
    </span>
  </>
);

const Body = ({ claim: { id, fields, closes, verdicts, findings, isGrave } }: { claim: ClaimItem }) => (
  <dl class="fields">
    {findings.length > 0 && (
      <Field label="Found">
        {findings.map((finding) => (
          <FindingView finding={finding} />
        ))}
      </Field>
    )}
    {fields.map(([label, lines]) => (
      <Field label={label}>
        <Text>{lines.join("\n")}</Text>
      </Field>
    ))}
    {closes.map(({ request, item }) => (
      <Field label="Closes">
        <LinkTo view="request" item={request} /> <Text>{item}</Text>
      </Field>
    ))}
    {verdicts.map(({ result, by, at, counts, note, lines }) => (
      <Field label="Verdict">
        <Badge tone={counts && !(isGrave && result === "pass") ? toneOf(result) : "quiet"}>{result}</Badge> by{" "}
        <Text>{by}</Text>{" "}
        <span class="note">
          <Text>{note}</Text>, <Time at={at} />
        </span>
        <Notes lines={lines} />
      </Field>
    ))}
    <Field label={isGrave ? "To review it" : "In full"}>
      <Command>{`git loop ${isGrave ? "review" : "show"} ${shortId(id)}`}</Command>
    </Field>
  </dl>
);
