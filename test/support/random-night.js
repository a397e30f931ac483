// A night in which the rules of src/rules/run/ decide everything, and chance plays the agents, the machine and the person.
import assert from "node:assert/strict";
import { blame } from "../../src/rules/run/blame.ts";
import { keeping } from "../../src/rules/run/keep.ts";
import { nextStep, stepFor } from "../../src/rules/run/next.ts";
import { stack } from "../../src/rules/run/queue.ts";
import { remedyOf } from "../../src/rules/run/remedy.ts";
import { chooseAgent, REFUSED, spareInMs } from "../../src/rules/run/roster.ts";
import { foldRun, hasLanded } from "../../src/rules/run/state.ts";
import { fatesOf } from "../../src/rules/run/taken.ts";

const RULES = { blame, fatesOf, foldRun, keeping, nextStep, remedyOf, stack, stepFor };
const MOST_STEPS = 3000;

function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const holds = (invariant, isTrue, what) => assert.ok(isTrue, `invariant ${invariant}: ${what}`);
const failure = (cause, more = {}) => ({ setback: { cause, text: cause, ...more } });

/** Throws when an invariant breaks. `broken` replaces some of the rules. Returns the names of what happened. */
export async function randomNight(seed, broken = {}) {
  const night = new Night(seeded(seed), { ...RULES, ...broken });
  for (let runs = 2 + night.below(3); runs > 0; runs--) {
    await night.run();
    night.morning();
  }
  await night.followRemedies();
  return night.happened;
}

class Night {
  happened = new Set();
  clock = 0;
  /** False once the person follows the remedies: from then on nothing goes wrong. */
  isRough = true;
  /** Each piece of work has a `text`, and `breaks` if it fails a test alone, or `clashes` if it does beside others. */
  main = { works: [], health: "green", history: [] };
  landed = [];
  /** What the person has taken out, and not asked for again. */
  removed = new Set();

  constructor(random, rules) {
    Object.assign(this, { random, rules });
    this.judges = {
      examiner: this.chance(0.5) ? "examiner" : undefined,
      reviewer: this.chance(0.5) ? "reviewer" : undefined,
    };
    this.agents = this.chance(0.3) ? ["first", "spare"] : ["first"];
    this.requests = Array.from({ length: 1 + this.below(5) }, (_, id) => ({
      id: String(id),
      events: [],
      maxAttempts: this.chance(0.2) ? 1 + this.below(2) : undefined,
      ownFailures: new Set(),
    }));
  }

  below = (count) => Math.floor(this.random() * count);
  chance = (share) => this.random() < share;
  state = (request) => this.rules.foldRun(request.events);

  /** One of these faults, by their chances, or none. */
  fault(chances) {
    const name = this.isRough && Object.keys(chances).find((each) => this.chance(chances[each]));
    if (name) this.happened.add(name);
    return name;
  }

  note(request, body) {
    const id = String(++this.clock);
    request.events.push({ id, at: new Date(this.clock).toISOString(), actor: { name: "runner" }, body });
  }

  record(request, { text, ...run }) {
    const attempt = this.state(request).attempts + Number(run.step === "ran");
    this.note(request, { kind: "progress", text, run: { ...run, attempt } });
    const spent = this.state(request).spent.ever;
    holds(
      3,
      spent.every((each) => request.ownFailures.has(each)),
      `${run.cause} spent an attempt`,
    );
  }

  /** Returns whether it came to its end, and did not crash. */
  async run(how = {}) {
    const run = { cost: 0, maxCost: this.fault({ budget: 0.3 }) ? 1 + this.below(4) : Number.POSITIVE_INFINITY };
    run.down = new Map();
    run.isPatient = Boolean(this.fault({ patience: 0.3 }));
    run.endsAt = run.isPatient ? this.below(200) : Number.POSITIVE_INFINITY;
    await this.restart();
    const workers = (how.only ?? this.requests).map((request) => this.worker(request, run, how));
    for (run.steps = 0; workers.length > 0; run.steps++) {
      holds(5, run.steps < MOST_STEPS, "the run does not end");
      if (this.fault({ crash: 0.01 })) return;
      if (this.fault({ cancel: 0.003 })) this.requests[this.below(this.requests.length)].isCancelled = true;
      if (this.fault({ "reply while it works": 0.003 })) this.note(this.requests[0], { kind: "reply" });
      if (this.fault({ "exam on another machine": 0.003 })) this.requests[0].exam = undefined;
      if (this.fault({ outage: 0.004 })) this.main.health = "broken";
      const at = this.below(workers.length);
      if ((await workers[at].next()).done) workers.splice(at, 1);
    }
    for (const request of this.requests) {
      const { phase, setback } = this.state(request);
      if (phase === "waiting" || phase === "left-out") holds(5, setback?.text, "it waits without a reason");
    }
  }

  /** It yields wherever a crash may come: between two steps, and between a stage and its record. */
  async *worker(request, run, { by = request.isReviewed ? "review" : "retry" }) {
    let [passed, resumedBy] = [[], by];
    this.note(request, { kind: "take" });
    request.failedAgent = undefined;
    for (;;) {
      const state = this.state(request);
      const conditionsNow = () => ({
        passed,
        resumedBy,
        isLost: Boolean(request.isCancelled),
        isInterrupted: run.steps >= run.endsAt,
        mayStartAgent: by !== "land" && run.cost < run.maxCost && !run.isRefused,
        isPatient: run.isPatient,
        maxAttempts: request.maxAttempts,
        now: this.clock,
        takesAnExam: Boolean(this.judges.examiner),
        lacksExam: state.exam?.id !== undefined && state.exam.id !== request.exam,
        wantsReviewer: Boolean(this.judges.reviewer) && !state.review,
        spareInMs: request.failedAgent && spareInMs(this.agents, run.down, this.clock, request.failedAgent),
      });
      const step = this.rules.nextStep(state, conditionsNow());
      resumedBy = undefined;
      this.happened.add(step.why ?? step.do);
      if (step.do === "end") {
        run.isRefused ||= step.why === "refused";
        return this.putAway(request);
      }
      const machine = step.do !== "resume" && step.do !== "give-up" && this.fault({ "machine error": 0.04 });
      const { setback, ...outcome } = machine ? failure("error") : await this.perform(request, run, state, step);
      yield;
      if (setback) {
        const kind = step.do === "give-up" ? "waiting" : this.rules.stepFor(state, setback, conditionsNow());
        this.record(request, { ...setback, step: kind });
      } else if (outcome.step) this.record(request, outcome);
      passed = setback || outcome.step ? [] : [...passed, step.do];
      yield;
    }
  }

  async perform(request, run, state, step) {
    const own = (cause) => {
      request.ownFailures.add(state.attempts);
      return failure(cause);
    };
    const hasNoRecord =
      !state.landing && [...this.landed, ...this.main.history].some(({ work }) => work.request === request.id);
    switch (step.do) {
      case "resume":
        return { step: "resumed", by: step.by };
      case "give-up":
        return { setback: step.setback };
      case "examine":
        return this.start("examiner", request, run) ?? { step: "drafted", heard: state.replies.all };
      case "check-exam": {
        const cause = this.fault({ "no-answer": 0.15, question: 0.08 });
        if (cause === "question" || (cause && step.mayAskAgain)) return failure(cause);
        request.exam = cause ? undefined : `exam ${++this.clock}`;
        return { step: "examined", heard: state.draft.heard, exam: { id: request.exam } };
      }
      case "ask-reviewer": {
        const answer = this.fault({ "no-answer": 0.15, fail: 0.1, ask: 0.05 }) || "pass";
        const fault = this.start("reviewer", request, run);
        if (fault || (answer === "no-answer" && step.mayAskAgain)) return fault ?? failure(answer);
        return { step: "reviewed", result: answer === "no-answer" ? "error" : answer };
      }
      case "prepare":
        if (hasNoRecord) return { step: "landed", commit: request.id };
        request.tree ??= { work: request.branch };
        return {};
      case "work":
        return this.turn(request, run, state);
      case "collect": {
        if (!request.tree) return failure("missing");
        this.save(request);
        const cause = request.tree.work?.isUnfit
          ? "uncollectable"
          : this.fault({ "no-change": 0.05, unfinished: 0.03 });
        if (cause) return own(cause);
        if (this.fault({ blocked: 0.04 })) return failure("blocked");
        return { step: "worked", commit: request.branch.text, judges: this.judges };
      }
      case "prove": {
        if (hasNoRecord) return { step: "landed", commit: request.id };
        request.branch ??= request.landedWork;
        if (!request.branch) return failure("missing");
        if (this.fault({ conflict: 0.08 })) return failure("conflict");
        const cause = this.causeOf([request.branch], false);
        if (cause === "check-failed" && request.branch.breaks) return own(cause);
        if (cause) return failure(cause);
        return step.mayAskForProof && this.fault({ unproved: 0.1 }) ? own("unproved") : {};
      }
      case "review": {
        const judged =
          !request.isReviewed && { fail: "rejected", ask: "review", error: "review" }[state.review?.result];
        const cause = judged || this.fault({ review: 0.08, rejected: 0.04, "exam-failed": state.exam?.id ? 0.1 : 0 });
        return cause === "review" ? failure(cause) : cause ? own(cause) : {};
      }
      case "land": {
        holds(1, !this.judges.reviewer || state.review, "work landed before its reviewer saw it");
        const [outcome] = await this.stackOn(this.landed, [{ work: request.branch, landedAt: ++this.clock }]);
        request.landedWork = request.branch;
        return typeof outcome === "string" ? { step: "landed", commit: request.id } : { setback: outcome };
      }
      default:
        return {};
    }
  }

  /** An agent starts, in any role. Returns the failure of its client, if there is one. */
  start(role, request, run) {
    holds(4, run.cost < run.maxCost, `an agent started as the ${role} once the cost was spent`);
    run.cost += this.below(2);
    const agent = chooseAgent(this.agents, run.down, this.clock);
    this.happened.add(`${agent} ${role}`);
    const cause = this.fault({ limit: 0.1, refused: 0.02, interrupted: 0.01 });
    request.failedAgent = cause === "limit" || cause === "refused" ? agent : undefined;
    if (request.failedAgent) run.down.set(agent, cause === "refused" ? REFUSED : this.clock + 20);
    return cause ? failure(cause) : undefined;
  }

  turn(request, run, state) {
    const fault = this.start("worker", request, run);
    if (fault && this.chance(0.5)) return fault;
    const kind = this.fault({ breaks: 0.15, clashes: 0.1, isUnfit: 0.05 });
    request.tree.work = { request: request.id, text: `work ${++this.clock}`, ...(kind && { [kind]: true }) };
    request.wrote = request.tree.work;
    return fault ?? { step: "ran", heard: state.replies.all };
  }

  save(request) {
    const { work } = request.tree;
    request.branch = work?.isUnfit ? { ...work, text: `part of ${work.text}`, isUnfit: false } : work;
  }

  putAway(request) {
    const collected = request.branch;
    if (request.tree && !this.fault({ "full disk": 0.1 })) this.save(request);
    const isSaved = !request.tree || request.tree.work === request.branch;
    const kept = this.rules.keeping(this.state(request), {
      isSaved,
      isCancelled: Boolean(request.isCancelled),
      hasMore: request.branch !== collected,
    });
    if (kept.tree === "no") request.tree = undefined;
    if (!kept.branch) request.branch = undefined;
    const places = [
      request.tree?.work,
      request.branch,
      ...[...this.landed, ...this.main.history].map(({ work }) => work),
    ];
    holds(2, !request.wrote || places.includes(request.wrote), "an agent's work was deleted");
  }

  /** The test that each fails, where there is a report. */
  check(works) {
    const own = works.filter(({ breaks, clashes }) => breaks || (clashes && works.length > 1)).map(({ text }) => text);
    const failing = this.main.health === "broken" ? [] : [...own, ...(this.main.health === "red" ? ["old"] : [])];
    return new Map([["test", { passes: this.main.health === "green" && own.length === 0, failing, passing: [] }]]);
  }

  causeOf(works, isProved, under = []) {
    const change = this.check([...under, ...works]);
    if (change.get("test").passes) return undefined;
    const { on } = this.rules.blame(change, this.check(under));
    if (on === "work") return isProved ? "clash" : "check-failed";
    return on === "base-red" && isProved ? undefined : on;
  }

  /** Moves the branch to `under` and those of `entries` that the queue lets through. */
  async stackOn(under, entries) {
    const commits = new Map([["", under]]);
    const checked = new Set([""]);
    const worksOf = (commit) => commits.get(commit).map(({ work }) => work);
    const { top, outcomes } = await this.rules.stack("", entries, {
      merge: (onto, entry) => {
        if (this.fault({ "conflict in the queue": 0.08 })) return failure("conflict").setback;
        if (commits.get(onto).some(({ work }) => work === entry.work)) return onto;
        commits.set(`${onto} ${entry.work.text}`, [...commits.get(onto), entry]);
        return `${onto} ${entry.work.text}`;
      },
      check: async (onto, top) => {
        checked.add(top);
        const cause = this.causeOf(worksOf(top).slice(worksOf(onto).length), true, worksOf(onto));
        return cause && failure(cause).setback;
      },
    });
    this.landed = commits.get(top);
    const failing = (commit) => this.check(worksOf(commit)).get("test").failing;
    const requests = [...this.main.works, ...worksOf(top)].map(({ request }) => request);
    holds(1, checked.has(top), "a tip was not checked");
    holds(
      1,
      failing(top).every((name) => failing("").includes(name)),
      "a tip fails what its parent passed",
    );
    holds(1, new Set(requests).size === requests.length, "a request landed twice");
    holds(1, !requests.some((id) => this.removed.has(id)), "what a person removed came back");
    return entries.map((entry) => outcomes.get(entry));
  }

  /** The person takes all, some or none of the branch, and may think better of it. */
  morning() {
    const { main } = this;
    const commit = (change) =>
      main.changes.push({ added: [], removed: [], requests: [], isHeld: true, at: ++this.clock, ...change });
    const lineOf = ({ work }) => `${work.request}\0${work.text}`;
    main.changes = [];
    main.health = this.fault({ red: 0.15, broken: 0.1 }) || "green";
    const taken = this.chance(0.6) ? this.landed.filter(() => this.chance(0.8)) : [];
    if (taken.length > 0) {
      const undo = this.fault({ reverted: 0.2, purged: 0.1 });
      commit({ added: taken.map(lineOf), isHeld: undo !== "purged" });
      if (undo === "reverted") commit({ removed: [lineOf(taken[0])] });
      const kept = undo === "purged" ? [] : taken.slice(undo ? 1 : 0);
      main.history.push(...taken);
      main.works.push(...kept.map(({ work }) => work));
      for (const entry of this.landed) if (!kept.includes(entry)) this.removed.add(entry.work.request);
    }
    for (const request of this.requests) if (this.fault({ reply: 0.2 })) this.note(request, { kind: "reply" });
  }

  async restart() {
    if (!this.main.changes) return;
    const changes = this.landed.map(({ work, landedAt }) => ({
      added: [`${work.request}\0${work.text}`],
      removed: [],
      landedAt,
      request: work.request,
    }));
    const fates = this.rules.fatesOf(changes, this.main.changes);
    const entries = this.landed;
    const staying = entries.filter((_, at) => fates[at] === "stays");
    const outcomes = await this.stackOn([], staying);
    this.main.changes = undefined;
    for (const [at, entry] of entries.entries()) {
      const request = this.requests[entry.work.request];
      const outcome = outcomes[staying.indexOf(entry)];
      this.happened.add(fates[at]);
      if (fates[at] === "merged") this.record(request, { step: "merged" });
      else if (typeof outcome !== "string") {
        request.branch = entry.work;
        const step = !outcome ? "left-out" : ["conflict", "clash"].includes(outcome.cause) ? "failed" : "waiting";
        this.record(request, { ...(outcome ?? failure(fates[at]).setback), step });
      }
    }
  }

  /** With everything put right, each request's remedy must lead to its landing. */
  async followRemedies() {
    this.isRough = false;
    this.main.health = "green";
    await this.restart();
    for (const request of this.requests.filter(({ isCancelled }) => !isCancelled)) {
      // A remedy may lead to another: work that a person lands may then fail, and need its agent.
      for (let rounds = 0; !hasLanded(this.state(request)) && !request.isCancelled; rounds++) {
        const state = this.state(request);
        holds(5, rounds < 4, `the remedy for ${state.phase} ${state.setback?.cause} does not work`);
        for (const { work } of this.landed) work.clashes = false;
        const remedy =
          state.setback && state.phase === "ready"
            ? "run"
            : this.rules.remedyOf(state, request.maxAttempts !== undefined);
        this.happened.add(`remedy ${remedy}`);
        this.removed.delete(request.id);
        if (remedy === "reply") this.note(request, { kind: "reply" });
        if (remedy === "cancel") request.isCancelled = true;
        request.isReviewed = remedy === "review";
        await this.run({ only: [request], by: remedy === "land" ? "land" : undefined });
      }
    }
  }
}
