// What a command sees of the machine, in terms that each kind of sandbox can carry out.
import { isUnder } from "../../evidence/paths.js";

export interface Rule {
  /** A real path. The rule holds for all under it that no deeper rule names. */
  path: string;
  /** `empty` is `hidden`, for a folder that takes writes and forgets them. */
  is: "read" | "write" | "hidden" | "empty";
  /** What is shown there, where that is not the machine's own. */
  from?: string;
}

export interface View {
  /** For all that no rule names. */
  machine: "read" | "write";
  /** Of two for one path, the later holds. */
  rules: Rule[];
  /** Symbolic links to make in `empty` folders. */
  links?: { path: string; target: string }[];
  /** An agent's client needs its login, and may start a sandbox of its own. */
  isAgent?: boolean;
  network: boolean;
  cwd: string;
}

export const rulesFor = (is: Rule["is"], paths: readonly string[]): Rule[] => paths.map((path) => ({ path, is }));

export const ruleAt = (rules: readonly Rule[], path: string): Rule | undefined =>
  rules
    .filter((rule) => isUnder(rule.path, path))
    .sort((a, b) => a.path.length - b.path.length)
    .at(-1);

export const showsMachine = (rule: Rule | undefined): boolean =>
  !rule || (!rule.from && (rule.is === "read" || rule.is === "write"));

/** Whether anything at `path`, or under it, is shown. */
export const isInSight = (rules: readonly Rule[], path: string): boolean =>
  ruleAt(rules, path)?.is !== "hidden" || rules.some((rule) => rule.is !== "hidden" && isUnder(path, rule.path));

/** Outermost first, and without those that hide what is out of sight already. */
export function inOrder(rules: readonly Rule[]): Rule[] {
  const ordered: Rule[] = [];
  const latest = new Map(rules.map((rule) => [rule.path, rule]));
  for (const rule of [...latest.values()].sort((a, b) => a.path.length - b.path.length))
    if (rule.is !== "hidden" || showsMachine(ruleAt(ordered, rule.path))) ordered.push(rule);
  return ordered;
}

export interface Places {
  /** The clone's work trees, by their real paths. */
  workTrees: readonly string[];
  checkout: string;
  /** An empty directory that lasts as long as the checkout. */
  aside: string;
}
