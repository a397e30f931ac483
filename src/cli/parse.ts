import { CommanderError, Option as Flag, Command as Parser } from "commander";
import { badInput } from "../errors.js";
import { VERSION } from "../generated/build.js";
import { parseAssignments } from "../rules/facts/values.js";
import { EVERYDAY, loadGroups, loadVerb } from "../verbs/all.js";
import { checkValue, flagOf, type Given, type Option, type Takes } from "../verbs/define/options.js";
import {
  type AnyVerb,
  argumentsOf,
  type Call,
  COMMON_OPTIONS,
  descriptionOf,
  isList,
  optionsOf,
} from "../verbs/define/verb.js";
import { flagsOf, helpOf, placeholderOf, SUMMARY } from "./spelling.js";

export interface Parsed {
  verb: AnyVerb;
  given: Given<Takes>;
  common: Pick<Call, "json" | "as" | "files" | "remote">;
}

const MORE_HELP = `
A night:
  git loop request --from TODO.md && git loop run --agent claude --until 07:00
  git loop web

git loop help -a lists every command, such as claim, verify and setup.
git loop <command> -h explains one.`;

/** Undefined when help or the version was asked for, and has been printed. */
export async function parse(argv: string[], find = loadVerb): Promise<Parsed | undefined> {
  const [word, topic] = argv.filter((arg, at) => !arg.startsWith("-") && argv[at - 1] !== "--as");
  const named = word === undefined ? undefined : await find(word);
  const listing = word === undefined || (word === "help" && topic === undefined);
  const all = listing && argv.some((arg) => arg === "-a" || arg === "--all");
  const listed = argv[0] === "--version" ? {} : listing && !all ? EVERYDAY : undefined;
  const groups = named ? [{ title: "", verbs: [named] }] : await loadGroups(listed);

  let parsed: Parsed | undefined;
  const program = new Parser("git loop")
    .description(SUMMARY)
    .version(VERSION)
    .exitOverride()
    .enablePositionalOptions()
    .configureOutput({ outputError: () => {}, writeErr: (text) => process.stdout.write(text) })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("after", MORE_HELP);
  if (listing) program.helpCommand(false);
  addOptions(program, Object.entries(COMMON_OPTIONS));
  // Each command's own help has the options, and the first screen is for the commands.
  if (listing && !all) program.configureHelp({ ...program.configureHelp(), visibleOptions: () => [] });
  for (const { title, verbs } of groups) {
    for (const verb of verbs) {
      const parser = program
        .command(verb.name)
        .helpGroup(`${title}:`)
        .summary(verb.summary)
        .description(descriptionOf(verb))
        .addHelpText("after", `\nExamples:\n${verb.examples.map((example) => `  git loop ${example}`).join("\n")}`);
      for (const [, option] of argumentsOf(verb)) parser.argument(placeholderOf(option), option.help);
      addOptions(parser, [...optionsOf(verb), ...Object.entries(COMMON_OPTIONS)]);
      parser.action(() => {
        const options = { ...program.opts(), ...parser.opts() };
        const { json, as, files, remote } = options;
        parsed = { verb, given: givenTo(verb, parser.args, options), common: { json, as, files, remote } };
      });
    }
  }

  const [digits] = (named && optionsOf(named).find(([, option]) => option.digits)) ?? [];
  const words = digits ? argv.map((arg) => arg.replace(/^-(?=\d+$)/, `${flagOf(digits)}=`)) : argv;
  try {
    program.parse(listing && (all || word) ? ["-h"] : words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0 || error.code === "commander.help") return undefined;
    const message = error.message.replace(/^error: /, "").replace("\n", " ");
    throw badInput("usage", message, named ? hintFor(named) : "git loop help -a");
  }
  return parsed;
}

const hintFor = ({ name, examples }: AnyVerb): string => `git loop ${examples[0]}\ngit loop ${name} -h`;

function addOptions(parser: Parser, options: [string, Option][]): void {
  for (const [key, option] of options) {
    const flag = new Flag(flagsOf(key, option), helpOf(option));
    // Commander would make --no-run the negation of --run, which takes a command.
    flag.negate = false;
    if (option.many) flag.argParser((value, earlier: string[] = []) => [...earlier, value]);
    if (option.bare) flag.preset(option.bare);
    parser.addOption(flag);
  }
}

function givenTo(verb: AnyVerb, args: string[], options: Record<string, unknown>): Given<Takes> {
  const given: Record<string, unknown> = {};
  const set = (key: string, label: string, option: Option, typed: unknown) => {
    const value = typed === undefined ? undefined : valueFrom(option, typed);
    if (value === undefined && option.unless?.some((other) => options[other] !== undefined)) return;
    checkValue(verb.name, label, option, value, hintFor(verb));
    if (value !== undefined) given[key] = value;
  };
  for (const [at, [key, option]] of argumentsOf(verb).entries()) {
    set(key, `<${option.value}>`, option, isList(option) && args.length > at ? args.slice(at) : args[at]);
  }
  for (const [key, option] of optionsOf(verb)) if (key in verb.takes) set(key, flagOf(key), option, options[key]);
  return given as Given<Takes>;
}

const NUMBERS: Partial<Record<Option["kind"], RegExp>> = { count: /^\d{1,15}$/, amount: /^(\d{1,15}(\.\d*)?|\.\d+)$/ };

/** What is no number stays text, for `checkValue` to refuse. */
function valueFrom(option: Option, typed: unknown): unknown {
  if (option.kind === "fields") return parseAssignments([typed].flat().map(String));
  if (Array.isArray(typed)) return typed.map((each) => valueFrom(option, each));
  return NUMBERS[option.kind]?.test(String(typed)) ? Number(typed) : typed;
}
