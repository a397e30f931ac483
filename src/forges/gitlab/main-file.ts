// What the project's own pipeline says, and what it must say for our jobs to run.
import { isSeq, parseAllDocuments } from "yaml";
import { listOf } from "../../text/plain.js";
import type { ProjectFiles } from "../shared/forge.js";
import { jobsInMergeRequests } from "./jobs.js";

export const FILE = ".gitlab/ci/git-loop.yml";
export const MAIN_FILE = ".gitlab-ci.yml";

const ON_MERGE_REQUEST = '$CI_PIPELINE_SOURCE == "merge_request_event"';

/** GitLab starts a merge request pipeline only for a rule in the main file itself, so the gate's is repeated there. */
const GATE_RULE = `git-loop-gate: { rules: [{ if: '${ON_MERGE_REQUEST}', when: always }] }`;

const HAS_GATE = /^["']?git-loop-gate["']? *:/m;

const ours = (line: string) => `${line} # added by git loop setup`;

export const LINES = {
  include: ours(`include: ${FILE}`),
  item: ours(`- local: ${FILE}`),
  gate: ours(GATE_RULE),
  workflow: ours(`- if: ${ON_MERGE_REQUEST}`),
};

interface Config {
  include?: unknown;
  stages?: unknown;
  workflow?: { rules?: unknown };
}

/** A `spec:` header is a document of its own, before the jobs. */
const configIn = (text: string): Config =>
  parseAllDocuments(text, { merge: true }).at(-1)?.toJS({ maxAliasCount: -1 }) ?? {};

/** A file and all that it includes, those that win last. Undefined stands for one that is not in the project, or not always read. */
function configsOf(project: ProjectFiles, file = MAIN_FILE, seen = new Set([FILE])): (Config | undefined)[] {
  if (seen.has(file)) return [];
  seen.add(file);
  const config = configIn(project.text(file));
  const included = [config.include ?? []].flat().flatMap((item) => {
    const local: unknown = typeof item === "string" ? item : (item as { local?: unknown } | null)?.local;
    const path = typeof local === "string" ? local.replace(/^\.?\//, "") : "";
    const isHere = path === FILE || (/^[^:*$]+\.ya?ml$/.test(path) && !path.includes("..") && project.at(path));
    if (!isHere) return [undefined];
    return [...((item as { rules?: unknown }).rules ? [undefined] : []), ...configsOf(project, path, seen)];
  });
  return [...included, config];
}

const stagesIn = (configs: (Config | undefined)[]): unknown => configs.findLast((config) => config?.stages)?.stages;

/** A job in a stage that the project does not list makes the whole pipeline invalid. */
export function stageFor(project: ProjectFiles): string {
  const listed = stagesIn(configsOf(project));
  const stages = Array.isArray(listed) ? listed.flat().filter((stage) => stage !== ".post") : [];
  return stages.includes("test") ? "test" : String(stages.at(-1) ?? "test");
}

/** Whether `workflow: rules` keeps merge request pipelines from starting, by the first rule that speaks of them. */
function barsMergeRequests(project: ProjectFiles): boolean {
  const rules = configsOf(project).findLast((config) => config?.workflow?.rules)?.workflow?.rules;
  if (!Array.isArray(rules)) return false;
  const isAbout = (rule: { if?: string } | null) =>
    !rule?.if || /==\s*["']merge_request_event|\$CI_MERGE_REQUEST_I?ID\b/.test(rule.if);
  const rule = rules
    .flat()
    .filter(isAbout)
    .find((each) => each?.when !== "never" || !/&&/.test(each.if));
  return !rule || rule.when === "never";
}

/** The project's jobs that may start to run once we make merge request pipelines start. */
function wouldWake(project: ProjectFiles): { jobs: string[]; isUnsafe: boolean; hasUnread: boolean } {
  const configs = configsOf(project);
  const read = configs.filter((config) => config !== undefined);
  const jobs = jobsInMergeRequests(
    read,
    read.some((config) => config.workflow?.rules),
  );
  const main = read.at(-1) ?? {};
  // A pipeline that has only .pre and .post jobs does not start.
  const startsAlready =
    !barsMergeRequests(project) &&
    (Boolean(main.workflow?.rules) || jobs.some(({ name }) => name in main)) &&
    (jobs.length === 0 || jobs.some(({ stage }) => stage !== ".pre" && stage !== ".post"));
  const hasUnread = configs.includes(undefined);
  return { jobs: jobs.map(({ name }) => name), hasUnread, isUnsafe: !startsAlready && (hasUnread || jobs.length > 0) };
}

/** The main file with each of our lines that can go in, and later come out, as a whole line, and starts no job of the project's. */
export function edited(project: ProjectFiles): string {
  let text = project.text(MAIN_FILE);
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const append = (line: string) => {
    text += `${/[^\n]$/.test(text) ? eol : ""}${line}${eol}`;
  };
  const putFirst = (path: string[], line: string) => {
    const list = parseAllDocuments(text).at(-1)?.getIn(path);
    if (!isSeq(list) || list.flow || !list.range) return;
    const [start] = list.range;
    const indent = text.slice(text.lastIndexOf("\n", start) + 1, start);
    if (/^ *$/.test(indent)) text = `${text.slice(0, start)}${line}${eol}${indent}${text.slice(start)}`;
  };
  const { jobs, isUnsafe } = wouldWake(project);
  const isBarred = barsMergeRequests(project);
  // Behind a workflow that bars merge requests, the include and the gate's rule start nothing.
  if (!text.includes(FILE) && (isBarred || !isUnsafe || jobs.length === 0)) {
    if (/^["']?include["']? *:/m.test(text)) putFirst(["include"], LINES.item);
    else append(LINES.include);
  }
  // Without the include, the rule would be a job that has no script.
  if (text.includes(FILE) && !HAS_GATE.test(text) && (isBarred || !isUnsafe)) append(LINES.gate);
  if (isBarred && !isUnsafe) putFirst(["workflow", "rules"], LINES.workflow);
  return text;
}

/** What a person must still put in the pipeline. */
export function stepsLeft(project: ProjectFiles): string[] {
  const text = project.text(MAIN_FILE);
  const configs = configsOf(project);
  const { jobs, hasUnread, isUnsafe } = wouldWake(project);
  const affected = [
    ...(jobs.length > 0 ? [listOf(jobs, 50)] : []),
    ...(hasUnread ? ["any in included files that setup cannot judge"] : []),
  ];
  const steps: [wanted: boolean, step: string][] = [
    [
      isUnsafe && (barsMergeRequests(project) || !HAS_GATE.test(text)),
      `The gate needs merge request pipelines. Setup has not turned them on, since jobs of yours may then run for every merge request: ${affected.join(", and ")}.\n` +
        `Before the next step, put this first in the rules of each job that must not:\n- { if: '${ON_MERGE_REQUEST}', when: never }\n` +
        'A job that had no rules also needs "- when: on_success" after it. One with only or except takes "except: [merge_requests]" instead.',
    ],
    [!text.includes(FILE), `Add to the include list in ${MAIN_FILE}:\n- local: ${FILE}`],
    [!HAS_GATE.test(text), `Add to ${MAIN_FILE}, or GitLab may never run the gate:\n${GATE_RULE}`],
    [
      barsMergeRequests(project),
      `Put this first in "workflow: rules", or GitLab will never run the gate:\n- if: ${ON_MERGE_REQUEST}`,
    ],
    [
      configs.includes(undefined) && !configs.at(-1)?.stages,
      `If a file from elsewhere lists stages without "${stageFor(project)}", name one of them in ${MAIN_FILE}:\n.git-loop: { stage: NAME }`,
    ],
  ];
  return steps.filter(([wanted]) => wanted).map(([, step]) => step);
}
