import type { Beaten, Blame, FieldBlame, Source } from "../rules/facts/blame.js";
import type { Fact, Staleness } from "../rules/facts/fact.js";
import { own } from "../rules/facts/standing.js";
import { parseValue } from "../rules/facts/values.js";
import { clip, listOf, plain, plainJson, shellWord, shortId } from "../text/plain.js";
import { relative } from "../text/time.js";
import { actorText } from "./record.js";
import { bold, colourOf, dim, indent, red, yellow } from "./style.js";

const STALE: Record<Staleness, string> = {
  "claim-failed": "its claim failed",
  "claim-withdrawn": "its claim was withdrawn",
  expired: "expired",
  "paths-changed": "its files changed",
};

const WON: Record<Beaten["rule"], string> = {
  verified: "lost to a verified value",
  deliberate: "lost to a deliberate correction",
  human: "lost to a person's word",
  latest: "lost to a later write",
  "lowest-id": "lost a tie, on its id",
  union: "merged by union",
  max: "lost to a greater value",
  min: "lost to a lesser value",
  replaced: "replaced knowingly",
  agreed: "the same value",
  ignored: "ignored: it tried to replace a protected value",
};

const MAX_BEATEN = 10;

/** Bare where `set` would read it back the same, and where it cannot pose as a mark of ours. */
function valueText(value: unknown): string {
  if (value === undefined) return "(cleared)";
  const bare = typeof value === "string" && /^[^\s()]+( [^\s()]+)*$/.test(value) && parseValue(value) === value;
  return bare ? plain(value) : plainJson(value);
}

function marks(contested: boolean, stale: Staleness | undefined): string {
  const words = [contested && "contested", stale && `stale: ${STALE[stale]}`].filter(Boolean);
  return words.length > 0 ? ` ${red(`(${words.join("; ")})`)}` : "";
}

export function factLines(fact: Fact, now: Date, width = Number.POSITIVE_INFINITY): string[] {
  const names = [...new Set([...Object.keys(fact.fields), ...fact.contested])];
  const lines = names.map((name) => {
    const value = clip(valueText(own(fact.fields, name)), width);
    return `${plain(name)} = ${value}${marks(fact.contested.includes(name), own(fact.stale, name))}`;
  });
  const age = fact.at ? dim(` ${shortId(fact.version)}, ${relative(fact.at, now)}`) : "";
  return [`${bold(plain(fact.entity))}${age}`, ...indent(lines.length > 0 ? lines : ["(no fields)"])];
}

function sourceLines(source: Source, now: Date): string[] {
  const { id, actor, signed, at, revision, because, claim, deliberate, why, expires, paths } = source;
  const code = revision ? `, at commit ${shortId(revision)}` : "";
  const cause = claim ? `because of claim ${shortId(because ?? "")} (${colourOf(claim)(claim)})` : `not verified`;
  return [
    `${yellow(shortId(id))} ${actorText(actor)}${signed ? ", signed" : ""}, ${relative(at, now)}${code}`,
    because && !claim ? `${cause}; because of record ${shortId(because)}` : cause,
    ...(deliberate ? [`corrected: ${plain(why ?? "")}`] : []),
    ...(expires ? [`${expires > now.toISOString() ? "expires" : "expired"} ${relative(expires, now)}`] : []),
    ...(paths ? [`tied to ${plain(listOf(paths))}`] : []),
  ];
}

function fieldLines(name: string, field: FieldBlame, now: Date): string[] {
  const beaten = field.beat
    .slice(0, MAX_BEATEN)
    .flatMap((other) => [
      `over ${clip(valueText(other.value), 200)} ${dim(`(${WON[other.rule]})`)}`,
      ...indent(sourceLines(other, now)),
    ]);
  return [
    `${bold(plain(name))} = ${valueText(field.value)}${marks(field.contested, field.stale)}`,
    ...indent([
      ...sourceLines(field, now),
      ...beaten,
      ...(field.beat.length > MAX_BEATEN ? [`and ${field.beat.length - MAX_BEATEN} more; --json lists them`] : []),
      ...(field.correction ? [`decided in correction ${shortId(field.correction)}`] : []),
    ]),
  ];
}

export function blameLines({ entity, aliases, fields }: Blame, now: Date): string[] {
  const contested = Object.values(fields).some((field) => field.contested);
  return [
    `${bold(plain(entity))}${aliases.length > 0 ? `, also ${plain(listOf(aliases))}` : ""}`,
    ...Object.entries(fields).flatMap(([name, field]) => ["", ...fieldLines(name, field, now)]),
    ...(contested
      ? ["", `to settle a field: git loop correct ${plain(shellWord(entity))} FIELD=VALUE --why "<reason>"`]
      : []),
  ];
}

export const entityLabel = (entity: string): string => plain(clip(entity, 60));
