// One request in full: its words, its exam, what the checks found, and each step of each attempt.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { textsAt } from "../change/roles.js";
import { outputDir } from "../evidence/output.js";
import type { EventBody, RunStep } from "../generated/types.js";
import { describeObjects } from "../git/objects.js";
import { mergeBase, resolveCommit } from "../git/refs.js";
import { digestOf } from "../records/record.js";
import { statedExpect } from "../rules/claims/expect.js";
import type { Request } from "../rules/requests/family.js";
import type { Event } from "../rules/requests/lease.js";
import { requestState } from "../rules/requests/state.js";
import { workBranchOf } from "../rules/run/branches.js";
import { landedAfter } from "../rules/run/dependents.js";
import { ownerOf } from "../rules/run/setback.js";
import { type Outlook, standingOf } from "../rules/run/standing.js";
import { hasLanded, type RunState, runStateOf } from "../rules/run/state.js";
import { about, getOf, type World } from "../rules/world.js";
import { workOf } from "../runner/delivery/base.js";
import { ExamStore, examOf } from "../runner/judges/store.js";
import type { Session } from "../session/session.js";
import { plural } from "../text/plain.js";
import { failuresIn, findingsIn, latestVerdicts } from "./findings.js";
import type { Code, Detail, Exam, Step } from "./model.js";
import { branchesOf, landingToRead } from "./outlook.js";

/** A remote ledger has no session, and so no code and no output. */
export interface Source {
  world: World;
  outlook: Outlook;
  session?: Session;
}

const MOST_STEPS = 200;

/** `showsExam` must be false for anything that an agent could run or read. */
export function detailOf(source: Source, request: Request, showsExam = false): Detail {
  const { world, outlook, session } = source;
  const standing = standingOf(world, request, outlook);
  const run = runStateOf(world, request);
  const code = session && codeOf(session, world, request, run);
  const state = requestState(world, request);
  const { description, after = [], items } = request.body;
  const branch = session && resolveCommit(session.repo, `refs/heads/${workBranchOf(request.id)}`);
  // A reply or a cancellation is meant for running work whatever step that has reached.
  const work = standing.group === "running" ? [] : [run.work?.commit, !hasLanded(run) && branch, run.setback?.id];
  return {
    ...standing,
    from: request.actor.name,
    description,
    expect: statedExpect(request) ?? run.exam?.expect,
    after: after.map((id) => ({ id, title: getOf(world.records, id, "request")?.body.title ?? id })),
    dependents: standing.group === "landed" ? landedAfter(world, request).map(({ body }) => body.title) : [],
    rows: items?.length ? state.work.map(({ row }) => row) : [],
    exam: examIn(source, request, run, showsExam),
    noExam: run.exam?.why && !run.exam.id ? { by: run.exam.by, why: run.exam.why } : undefined,
    review: run.review,
    findings: findingsIn(session, latestVerdicts(world, request)),
    steps: stepsOf(source, request, state.events).slice(-MOST_STEPS),
    code: code?.base === code?.commit ? undefined : code,
    seen: digestOf([standing.group, run.replies.all, ...work.map((each) => each || "")]),
  };
}

/** Undefined where there is no work yet, or this clone lacks it. */
function codeOf(session: Session, world: World, request: Request, run: RunState): Code | undefined {
  const { repo } = session;
  const { landing, work, pr } = run;
  const existing = (base: string | undefined, commit: string | undefined): Code | undefined => {
    const [from, to] = base && commit ? describeObjects(repo, [base, commit]) : [];
    return from && to ? { base: from.oid, commit: to.oid } : undefined;
  };
  const landed = () =>
    existing(pr?.base, pr?.head) ?? existing(landing?.commit && `${landing.commit}^`, landing?.commit);
  if (hasLanded(run)) return landed() ?? existing(work?.base, work?.commit);
  const branch = resolveCommit(repo, `refs/heads/${workBranchOf(request.id)}`);
  if (branch && (branch !== work?.commit || !work.base)) {
    const { main, landed: tip = main?.tip } = branchesOf(session, world);
    if (tip && mergeBase(repo, tip, branch)) return workOf(landingToRead(session, world), request.id, tip, work?.base);
  }
  const claimed = about(world.records, request.id, "claim").findLast(({ body }) => body.subject?.patch)?.body.subject;
  return existing(work?.base, work?.commit) ?? landed() ?? existing(claimed?.base, claimed?.tree);
}

function examIn({ session, world }: Source, request: Request, run: RunState, showsExam: boolean): Exam | undefined {
  if (!run.exam?.id) return undefined;
  const exam = { by: run.exam.by, tests: run.exam.tests ?? 0, interface: run.exam.interface, struck: run.struck };
  const landing = showsExam && session && landingToRead(session, world);
  const kept = landing && examOf(landing, request.id, { ...run, struck: [] });
  if (!kept) return exam;
  const store = new ExamStore(landing, request.id);
  const texts = textsAt(store.landing.session.repo, kept.id, [...kept.paths, ...kept.parts]);
  const files = [...texts].map(([path, text]) => ({ path, text }));
  const failing = (store.read("sitting")?.failing ?? []).filter(({ name }) => !run.struck.includes(name));
  return { ...exam, heldOut: { files, failing } };
}

function stepsOf({ world, session }: Source, request: Request, events: readonly Event[]): Step[] {
  const verdicts = about(world.records, request.id, "claim").flatMap(({ id }) => about(world.records, id, "verdict"));
  const failureBefore = (at: string, output: string) =>
    verdicts
      .filter((verdict) => verdict.at <= at && verdict.body.result !== "pass")
      .slice(-1)
      .flatMap((verdict) => failuresIn(session, verdict))
      .find((failure) => failure.output === output);
  let attempt = 0;
  return events.flatMap((event) => {
    const { id, at, body } = event;
    const told = body.run ? wordsForStep(event, body.run) : wordsForEvent(event, body);
    attempt = Math.max(attempt, body.run?.attempt ?? 0);
    const { output } = body.run ?? {};
    const isKept = session && output && existsSync(join(outputDir(session.repo), output));
    const failure = output && body.run?.step === "failed" ? failureBefore(at, output) : undefined;
    return told
      ? {
          id,
          at,
          attempt,
          words: told[0],
          tone: told[1],
          text: body.text,
          cost: body.cost,
          output: isKept ? output : undefined,
          failure,
        }
      : [];
  });
}

type Told = [words: string, tone: Step["tone"]] | undefined;

function wordsForEvent({ actor }: Event, { kind, text }: EventBody): Told {
  const did = { reply: "replied", cancel: "cancelled it", approve: "approved it", progress: text && "said" };
  const words = did[kind as keyof typeof did];
  return words ? [`${actor.name} ${words}`, "quiet"] : undefined;
}

function wordsForStep({ actor: { name } }: Event, run: RunStep): Told {
  switch (run.step) {
    case "drafted":
      return [`${name} drafted an exam`, "quiet"];
    case "examined":
      return run.exam?.id
        ? [`Its exam has ${plural(run.exam.tests ?? 0, "test")}`, "quiet"]
        : ["It has no exam", "warn"];
    case "ran":
      return run.crashed ? [`${name} did not finish`, "warn"] : [`${name} worked on it`, "quiet"];
    case "reviewed":
      if (run.result === "pass") return [`${name} passed it in review`, "good"];
      return run.result === "fail" ? [`${name} failed it in review`, "bad"] : [`${name} left it to a person`, "warn"];
    case "failed": {
      const owner = run.cause ? ownerOf(run.cause) : "work";
      return owner === "work"
        ? ["It went back to its agent", "bad"]
        : [`It was held up${owner ? ` by the ${owner}` : ""}`, "warn"];
    }
    case "waiting":
      return ["It was left for a person", "warn"];
    case "landed":
      return [run.pr ? `It was pushed to pull request ${run.pr.number}` : `It landed on ${run.into}`, "good"];
    case "returned":
      return run.cause
        ? ["It came back from its pull request", "bad"]
        : ["The work under its pull request moved", "quiet"];
    case "merged":
      return ["The default branch took it", "good"];
    case "left-out":
      return ["It was left out", "quiet"];
    default:
      return undefined;
  }
}
