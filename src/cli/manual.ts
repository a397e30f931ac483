// The man page and docs/commands.md, made from the same definitions as the help. The build calls this.
import { VERSION } from "../generated/build.js";
import { loadGroups } from "../verbs/all.js";
import type { Option } from "../verbs/define/options.js";
import { type AnyVerb, COMMON_OPTIONS, descriptionOf, optionsOf } from "../verbs/define/verb.js";
import { flagsOf, helpOf, SUMMARY, usageOf } from "./spelling.js";

type Term = [term: string, meaning: string];

const termsOf = (options: [string, Option][]): Term[] =>
  options.map(([key, option]) => [flagsOf(key, option), helpOf(option)]);

const COMMON = termsOf(Object.entries(COMMON_OPTIONS));

const EXIT_CODES: Term[] = [
  ["0", "yes"],
  ["1", "no: refused, failed, gate closed or unhealthy"],
  ["2", "bad usage or input"],
  ["3", "could not: the environment or the network"],
];

const ENVIRONMENT: Term[] = [
  ["LOOP_ACTOR", "who writes; --as takes precedence. Without either: the agent client, CI, then git's user.name"],
  ["LOOP_KIND", "human, agent or ci"],
  ["LOOP_ROLE, LOOP_MODEL", "the rest of the identity"],
  ["LOOP_KEY_FILE, LOOP_KEY", "the signing key: its path, or its text"],
  ["LOOP_HARNESS", "claude, codex, cursor or gemini, where it cannot be detected; setup gives it to the MCP server"],
  ["LOOP_TOKEN", "a token for --remote and bot"],
  ["LOOP_DEBUG", "print the stack of an error"],
  ["NO_COLOR", "no colour on a terminal"],
];

const JSON_RULES =
  "With --json a command prints one JSON value on standard output, and progress goes to standard error. A record " +
  "prints as stored, plus id, plus status for a claim or a request. An error prints an object with error.code, " +
  "error.message and error.hint. Any unique prefix of an id names its record.";

const roff = (text: string): string =>
  text
    .replaceAll("\\", "\\e")
    .replaceAll("-", "\\-")
    .replaceAll("'", "\\(aq")
    .replace(/^\./gm, "\\&.")
    .replace(/[^\n -~]/gu, (char) => `\\[u${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}]`)
    .replaceAll("\n\n", "\n.PP\n");

export async function manPage(): Promise<string> {
  const groups = await loadGroups();
  const terms = (specs: Term[]) => specs.flatMap(([term, meaning]) => [".TP", `\\fB${roff(term)}\\fR`, roff(meaning)]);
  const section = (verb: AnyVerb) => [
    `.SS "git loop ${roff(usageOf(verb))}"`,
    roff(descriptionOf(verb)),
    ...terms(termsOf(optionsOf(verb))),
    ...[".PP", ".EX", ...verb.examples.map((example) => roff(`git loop ${example}`)), ".EE"],
  ];
  return [
    `.TH GIT\\-LOOP 1 "" "git\\-loop ${VERSION}" "Git Loop Manual"`,
    ...[".SH NAME", `git\\-loop \\- ${roff(SUMMARY)}`],
    ...[".SH SYNOPSIS", "\\fBgit loop\\fR \\fIcommand\\fR [\\fIoptions\\fR]"],
    ...[".SH DESCRIPTION", roff(JSON_RULES), ".PP", roff("git loop <command> -h prints one command's help.")],
    ...[".SH OPTIONS", ...terms(COMMON)],
    ...groups.flatMap(({ title, verbs }) => [`.SH ${roff(title.toUpperCase())}`, ...verbs.flatMap(section)]),
    ...[".SH ENVIRONMENT", ...terms(ENVIRONMENT), ".SH EXIT STATUS", ...terms(EXIT_CODES), ""],
  ].join("\n");
}

export async function commandsPage(): Promise<string> {
  const groups = await loadGroups();
  const prose = (text: string) => text.replace(/[<*]/g, "\\$&").replace(/(?<![\w-])--[a-z][a-z-]*/g, "`$&`");
  const list = (specs: Term[]) => [...specs.map(([term, meaning]) => `- \`${term}\`: ${prose(meaning)}`), ""];
  const shown = new Map<string, string>();
  const section = (verb: AnyVerb) => {
    const terms = termsOf(optionsOf(verb));
    // An option that several commands share is explained at the first.
    const again = terms.filter((term) => shown.has(term.join()));
    const own = terms.filter((term) => !again.includes(term));
    for (const term of own) shown.set(term.join(), verb.name);
    const shared = [...new Set(again.map((term) => shown.get(term.join())))].map((name) => {
      const flags = again
        .filter((term) => shown.get(term.join()) === name)
        .map(([flag]) => `\`${flag.replace(/ [<[].*/, "")}\``);
      return `- ${flags.join(", ")}: as for [${name}](#${name})`;
    });
    const options = terms.length > 0 ? [...list(own).slice(0, -1), ...shared, ""] : [];
    return [`### ${verb.name}`, "", `\`git loop ${usageOf(verb)}\`: ${prose(verb.summary)}`, "", ...options];
  };
  return [
    ...["# Commands", "", "<!-- Generated from src/verbs/ by `npm run docs`. -->", ""],
    ...["`git loop COMMAND -h` and `man git-loop` say more of each, with examples.", ""],
    ...["## Every command", "", prose(JSON_RULES), ""],
    ...[list(COMMON), "Variables:", "", list(ENVIRONMENT), "Exit status:", "", list(EXIT_CODES)].flat(),
    ...groups.flatMap(({ title, verbs }) => [`## ${title}`, "", ...verbs.flatMap(section)]),
  ].join("\n");
}
