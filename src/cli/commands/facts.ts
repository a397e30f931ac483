import { parseAssignments } from "../../rules/facts/values.js";
import type { SetOptions } from "../../verbs/set.js";
import type { Call, Command, OptionSpec } from "../command.js";
import { blameLines, factLines } from "../render/facts.js";
import { written } from "../render/record.js";
import { REMOTE_OPTION, worldFor } from "../world.js";

const WRITE_OPTIONS: OptionSpec[] = [
  ["--unset <field>", "clear a field (repeatable)", "many"],
  ["--because <id>", "the claim or other record behind it"],
  ["--expect <id>", "refuse if the entity has changed since this record, or this version from get"],
  ["--expires <when>", "stale from this time, or after a duration such as 30d"],
  ["--path <path>", "stale once these files change: a file, directory or glob (repeatable)", "many"],
];

const AT_OPTION: OptionSpec = ["--at <when>", "as of a past time, or a duration ago such as 2d"];

const changeIn = ({ args: [entity = "", ...words], options }: Call): SetOptions => ({
  ...options,
  entity,
  fields: parseAssignments(words),
});

/** A remote ledger comes without a work tree. */
const localSession = (call: Call) => (call.options.remote === undefined ? call.session : undefined);

export const factCommands: Command[] = [
  {
    usage: "set <entity> [field=value...]",
    summary: "record facts about an entity",
    details:
      "An entity is type/name. A value is JSON where it reads as JSON, and text otherwise. The write replaces the " +
      "values that this clone can see, but never one that is verified or was corrected: that takes git loop correct.",
    options: WRITE_OPTIONS,
    examples: ["set service/api port=8080 owner=payments --path deploy/api.yaml", "set service/api --unset owner"],
    async run(call) {
      const { set } = await import("../../verbs/set.js");
      return written(await set(call.session, changeIn(call)));
    },
  },
  {
    usage: "correct <entity> [field=value...]",
    summary: "replace facts deliberately, with a reason",
    details: "As set, but it also replaces a verified or corrected value, and only another correction replaces it.",
    options: [["--why <text>", "the reason (required)"], ...WRITE_OPTIONS],
    examples: ['correct service/api port=8443 --why "it moved behind TLS"'],
    async run(call) {
      const { correct } = await import("../../verbs/set.js");
      return written(await correct(call.session, { ...changeIn(call), why: call.options.why }));
    },
  },
  {
    usage: "get <entity>",
    summary: "print an entity's fields",
    details: "Marks each field that is contested or stale. The id beside the name is its version, for set --expect.",
    options: [AT_OPTION, REMOTE_OPTION],
    examples: ["get service/api", "get service/api --at 2d"],
    async run(call) {
      const options = { entity: call.args[0] ?? "", at: call.options.at };
      const world = await worldFor(call);
      const { factIn } = await import("../../session/facts/read.js");
      const fact = await factIn(world, localSession(call), options);
      return { json: fact, text: () => factLines(fact, world.now) };
    },
  },
  {
    usage: "blame <entity>",
    summary: "show where each of an entity's values came from, and what it beat",
    options: [AT_OPTION, REMOTE_OPTION],
    examples: ["blame service/api"],
    async run(call) {
      const options = { entity: call.args[0] ?? "", at: call.options.at };
      const world = await worldFor(call);
      const { blameIn } = await import("../../session/facts/read.js");
      const blame = await blameIn(world, localSession(call), options);
      return { json: blame, text: () => blameLines(blame, world.now), page: true };
    },
  },
  {
    usage: "query <type>",
    summary: "list the entities of a type, the latest written first",
    details:
      "A condition is FIELD (it has a value), or FIELD and a value joined by =, !=, <, <=, >, >= or ~ (contains). " +
      "On a list, = also matches one item.",
    options: [
      ["--where <condition>", "only where this holds (repeatable)", "many"],
      ["--search <words>", "only where the names or values hold all these words"],
      ["--path <path>", "only what names or watches this file or directory (repeatable)", "many"],
      ["--contested", "only with a contested field"],
      ["--stale", "only with a stale field"],
      ["--field <name>", "print only this field (repeatable)", "many"],
      ["-n, --limit <count>", "at most this many; 50 by default", "count"],
      ["--skip <count>", "pass over this many first", "count"],
      REMOTE_OPTION,
    ],
    examples: ["query service --where 'port>=8000' --field owner", "query rule --path src/auth/refresh.ts"],
    async run(call) {
      const world = await worldFor(call);
      const { queryIn } = await import("../../session/facts/read.js");
      const { facts, more } = await queryIn(world, localSession(call), { ...call.options, type: call.args[0] ?? "" });
      if (more)
        call.say(`hint: more match; see them with --skip ${(call.options.skip ?? 0) + facts.length}, or raise -n`);
      return { json: facts, text: () => facts.flatMap((fact) => factLines(fact, world.now, 200)), page: true };
    },
  },
  {
    usage: "alias <entity> <other>",
    summary: "say that two names are one entity",
    details:
      "Both must be of one type. Their fields are joined, and those that differ are contested. To undo it, give its id to git loop withdraw.",
    examples: ["alias service/api service/public-api"],
    async run({ session, args: [entity = "", other = ""] }) {
      const { alias } = await import("../../verbs/alias.js");
      return written(await alias(session, { entity, alias: other }));
    },
  },
];
