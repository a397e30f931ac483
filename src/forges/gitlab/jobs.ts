// Which of a project's own jobs can run in a merge request pipeline. Whatever cannot be worked out counts as "can".
import { isObject } from "../../records/validate.js";

type Keys = Record<string, unknown>;
/** Undefined where it depends on the merge request, or is beyond us. */
type Truth = boolean | undefined;

const KEYWORDS = "default include stages variables workflow spec image services cache before_script after_script";
const isJob = (name: string): boolean => !/^(\.|git-loop-)/.test(name) && !KEYWORDS.split(" ").includes(name);

const SOME_TEXT = Symbol();
const VARIABLES: Record<string, string | null | typeof SOME_TEXT> = {
  $CI_PIPELINE_SOURCE: "merge_request_event",
  $CI_COMMIT_BRANCH: null,
  $CI_COMMIT_TAG: null,
  $CI_DEFAULT_BRANCH: SOME_TEXT,
  $CI_MERGE_REQUEST_ID: SOME_TEXT,
  $CI_MERGE_REQUEST_IID: SOME_TEXT,
  null: null,
};
const TOKEN = /"[^"]*"|'[^']*'|\/(?:\\.|[^/\\])*\/\w*|&&|\|\||[=!][=~]|\$?\w+|\S/g;

const textOf = (token = "") => (/^["']/.test(token) ? token.slice(1, -1) : VARIABLES[token]);

function compared([left, operator, right, ...rest]: string[]): Truth {
  const [a, b] = [textOf(left), textOf(right)];
  if (a === undefined || rest.length > 0) return undefined;
  if (!operator) return Boolean(a);
  if (operator === "=~" && a === null && /^\/\^?[\w-]{2}/.test(right ?? "") && !/[|?{]|^\/\^?..\*/.test(right ?? ""))
    return false;
  if (b === undefined || !["==", "!="].includes(operator)) return undefined;
  if ((a === SOME_TEXT && b) || (b === SOME_TEXT && a)) return undefined;
  return (a === b) === (operator === "==");
}

function truthOf(tokens: string[]): Truth {
  for (const operator of ["||", "&&"]) {
    let depth = 0;
    const at = tokens.findIndex((token) => {
      depth += Number(token === "(") - Number(token === ")");
      return depth === 0 && token === operator;
    });
    if (at < 0) continue;
    const sides = [truthOf(tokens.slice(0, at)), truthOf(tokens.slice(at + 1))];
    const decides = operator === "||";
    return sides.includes(decides) ? decides : sides.includes(undefined) ? undefined : !decides;
  }
  return tokens[0] === "(" && tokens.at(-1) === ")" ? truthOf(tokens.slice(1, -1)) : compared(tokens);
}

function rulesMayMatch(rules: unknown[]): boolean {
  for (const rule of rules.flat(10)) {
    // A `!reference` is read as a list of names.
    if (!isObject(rule)) return true;
    const condition = String(rule.if ?? "");
    const holds = condition.includes("$[[") ? undefined : !condition || truthOf(condition.match(TOKEN) ?? []);
    if (holds === false) continue;
    if (rule.when !== "never") return true;
    if (holds && !rule.changes && !rule.exists) return false;
  }
  return false;
}

/** Under `workflow: rules`, a job loses its default of `only: [branches, tags]`. */
function mayRun({ rules, only, except }: Keys, hasWorkflow: boolean): boolean {
  if (rules) return !Array.isArray(rules) || rulesMayMatch(rules);
  const refsOf = (policy: unknown) => (isObject(policy) ? policy.refs : policy);
  const [wanted, barred] = [refsOf(only), refsOf(except)];
  if (Array.isArray(barred) && barred.includes("merge_requests")) return false;
  if (Array.isArray(wanted)) return wanted.some((ref) => /^(merge_request|\.|\$\[\[)/.test(String(ref)));
  return hasWorkflow || Boolean(only);
}

/** `configs` are the files of one pipeline, those that win last. */
export function jobsInMergeRequests(configs: object[], hasWorkflow: boolean): { name: string; stage: unknown }[] {
  const defined = new Map<string, Keys>();
  for (const [name, keys] of configs.flatMap((config) => Object.entries(config)))
    if (isObject(keys)) defined.set(name, { ...defined.get(name), ...keys });
  const extended = (name: string, below: string[]): Keys => {
    const keys = defined.get(name);
    if (!keys || below.includes(name)) return { rules: "unknown" };
    const parents = [keys.extends ?? []].flat().map((parent) => extended(String(parent), [...below, name]));
    return Object.assign({}, ...parents, keys);
  };
  return [...defined.keys()].filter(isJob).flatMap((name) => {
    const keys = extended(name, []);
    return mayRun(keys, hasWorkflow) ? [{ name, stage: keys.stage }] : [];
  });
}
