// What can come next on a command line, by the commands' own definitions.
import type { RecordType } from "../../records/record.js";
import { summaryOf } from "../../records/summary.js";
import { first, type World } from "../../rules/world.js";
import { plain, shellWord, shortId } from "../../text/plain.js";
import { flagOf, type Option } from "../define/options.js";
import { type AnyVerb, argumentsOf, COMMON_OPTIONS, isList, optionsOf } from "../define/verb.js";

type Candidate = [word: string, description?: string];

const RECENT = 30;

/** `words` follow "git loop", and the last is being typed. With no candidates, the shell offers files. */
export async function candidatesFor(
  verbs: AnyVerb[],
  words: string[],
  world: () => Promise<World>,
): Promise<Candidate[]> {
  const { verb, options, args, pending, optionsEnded } = understand(verbs, words.slice(0, -1));
  const last = words.at(-1) ?? "";
  const typedFlag = !pending || (pending.many === "words" && last.startsWith("-"));
  const [, joinedTo, typed = last] = (typedFlag && /^(--[\w-]+)=(.*)$/.exec(last)) || [];
  const option = typedFlag ? optionNamed(options, joinedTo) : pending;
  let found: Candidate[];
  if (option) found = await valuesOf(option, world);
  else if (typed.startsWith("-") && !optionsEnded) found = options.map(([key, { help }]) => [flagOf(key), help]);
  else if (verb) found = await valuesOf(argumentAt(verb, args), world);
  else found = args === 0 ? verbs.map(({ name, summary }) => [name, summary]) : [];
  // Some words come from records, and the shell puts them on the command line as they are.
  return found
    .filter(([word]) => word.startsWith(typed) && shellWord(word) === word)
    .map(([word, description]) => [word, description && plain(description)]);
}

const optionNamed = (options: [string, Option][], word: string | undefined): Option | undefined =>
  options.find(([key, { short }]) => word === flagOf(key) || (short && word === `-${short}`))?.[1];

function understand(verbs: AnyVerb[], words: string[]) {
  const common = Object.entries<Option>(COMMON_OPTIONS);
  let verb: AnyVerb | undefined;
  let options = common;
  let pending: Option | undefined;
  let optionsEnded = false;
  let args = 0;
  for (const word of words) {
    if (pending?.many === "words" && !word.startsWith("-")) continue;
    const isValue = pending && pending.many !== "words";
    pending = undefined;
    if (isValue) continue;
    if (word === "--") optionsEnded = true;
    else if (word.startsWith("-") && !optionsEnded) {
      const option = optionNamed(options, word);
      pending = option?.kind === "flag" || option?.bare ? undefined : option;
    } else if (verb || args > 0) args++;
    else {
      verb = verbs.find(({ name }) => name === word);
      if (verb) options = [...optionsOf(verb), ...common];
      else args++;
    }
  }
  return { verb, options, args, pending, optionsEnded };
}

const argumentAt = (verb: AnyVerb, index: number): Option | undefined =>
  argumentsOf(verb).find(([, option], at) => at === index || (at < index && isList(option)))?.[1];

async function valuesOf(option: Option | undefined, world: () => Promise<World>): Promise<Candidate[]> {
  const { choices, offers } = option ?? {};
  if (!offers) return Object.entries(choices ?? {});
  const { records, policy } = await world();
  const recent = <T extends RecordType>(type: T) => first(records.newest({ type }), RECENT);
  const words = (all: string[]) => [...new Set(all)].map((word): Candidate => [word]);
  if (offers === "check") return [...policy.checks.values()].map(({ name, run }) => [name, run]);
  if (offers === "entity") return words(recent("observation").map(({ body }) => body.entity));
  if (offers === "actor") return words(recent("identity").map(({ actor }) => actor.name));
  return offers.flatMap(recent).map((entry) => [shortId(entry.id), summaryOf(entry, 60)]);
}
