// Decides what is to be run. It may hold the key, so it runs none of the change's code.

import { readRange } from "../../change/range.js";
import { claimsMadeHere } from "../../change/snapshots.js";
import { couldNot } from "../../errors.js";
import type { Plan, Target } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { isMark } from "../../records/marks.js";
import { type Entry, idOf } from "../../records/record.js";
import { claimState } from "../../rules/claims/claims.js";
import { listedChecks, requiredChecks } from "../../rules/claims/classes.js";
import { type Command, commandFor, commandOfCheck } from "../../rules/claims/commands.js";
import { cannotFail } from "../../rules/claims/hollow.js";
import { standsIn } from "../../rules/gate/range.js";
import { layered } from "../../rules/layered.js";
import type { World } from "../../rules/world.js";
import { currentWriter, type Writer } from "../../session/actor.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { writeAny } from "../../session/write.js";
import { clip, shortId } from "../../text/plain.js";
import { settingOf } from "../workspace.js";
import type { Definitions } from "./definitions.js";
import { definitionsFor, isAgreed } from "./definitions.js";
import { drawFor } from "./draw.js";
import { JobList, stepFor } from "./jobs.js";
import { claimTrials, rangeTrial, type Trial } from "./select.js";

export interface PlanOptions {
  /** Without ids or a range: the pending claims made in this clone or linked to HEAD's history. */
  ids?: string[];
  /** `A..B` */
  range?: string;
  /** Run commands that claims from other clones chose for themselves. */
  allowCommands?: boolean;
  /** Run every claim, whatever the audit would draw. */
  noAudit?: boolean;
}

export interface Planned {
  plan: Plan;
  policy: Policy;
  writer: Writer;
  draws: Entry<"draw">[];
  /** Claims whose evidence will not be run, though it should be. */
  refused: { id: string; reason: string }[];
}

export async function planVerification(session: Session, options: PlanOptions): Promise<Planned> {
  const { ids = [] } = options;
  const range = options.range === undefined ? undefined : await readRange(session, options.range);
  const world = range?.world ?? (await read(session));
  const { policy } = world;
  if (policy.doubt) throw couldNot(policy.doubt.code, policy.doubt.message, policy.doubt.hint);
  const writer = currentWriter(session, policy);
  if (range?.carried.length && session.repo.writable)
    await writeAny(session, () => range.carried, { policy, writer, to: "ledger" });

  const madeHere = claimsMadeHere(session);
  const trials = range
    ? [rangeTrial(session, range, ids)]
    : claimTrials(session, world, ids, writer.actor.name, madeHere);
  const refused: Planned["refused"] = [];
  const definitions = new Map<Trial, Definitions>();
  for (const trial of trials) {
    const defined = range
      ? { policy, agreed: await isAgreed(session, policy, range.base), redefined: [] }
      : await definitionsFor(session, world, trial);
    definitions.set(trial, defined);
    trial.claims = trial.claims.filter(({ claim }) => {
      const reason = whyNotRun(defined.policy, claim, options.allowCommands || madeHere.has(claim.id));
      if (reason) refused.push({ id: claim.id, reason });
      if (!claim.body.evidence?.length) session.say(`claim ${shortId(claim.id)} has only artifacts: it needs a review`);
      return !reason && claim.body.evidence?.length;
    });
  }

  // Only a claim to the whole change, resting on the policy's own checks, is the audit's to skip.
  const candidates = trials.flatMap(({ code, diff, claims }) =>
    claims
      .filter(({ claim }) => diff.patch && claim.body.subject?.patch === diff.patch)
      .filter(({ claim }) => commandsOf(policy, claim).every(({ check }) => check !== undefined))
      .map(({ claim }) => ({ claim, change: { ...diff, tree: code.tree } })),
  );
  const draws = options.noAudit ? [] : await drawFor(session, world, writer, candidates);
  const drawn: World = { ...world, records: layered(world.records, draws) };
  const isLetThrough = (claim: Entry<"claim">, { diff }: Trial) =>
    draws.some(({ about }) => about?.[0] === claim.id) && standsIn(drawn, claimState(drawn, claim), diff);

  const jobs = new JobList();
  const targets = [...definitions].flatMap(([trial, { policy, agreed, redefined }]) => {
    const toRun = trial.claims.filter(({ claim }) => !isLetThrough(claim, trial));
    const cited = trial.claims.flatMap(({ claim }) => commandsOf(policy, claim).map(({ check }) => check));
    const closesWork = range || trial.claims.some(({ claim }) => claim.body.closes?.length);
    const wanted = (closesWork ? requiredChecks : listedChecks)(policy, trial.diff.classes);
    const required = wanted.filter(({ name }) => !cited.includes(name));
    const { setup, reuse } = policy.config;
    const setting = policy === world.policy ? undefined : { setup, reuse };
    const target = (commands: Command[], tried?: Trial["claims"][number]): Target => ({
      claim: tried?.claim.id,
      tree: trial.code.tree,
      patch: trial.diff.patch,
      classes: trial.diff.classes,
      flags: trial.diff.flags,
      agreed,
      required: wanted.map(({ name }) => name),
      steps: commands.map((command) => ({
        ...stepFor(jobs, policy, trial, { ...command, setting }, Boolean(range), tried),
        redefined: redefined.includes(command.check ?? "") || undefined,
      })),
    });
    return [
      ...toRun.map((tried) => target(commandsOf(policy, tried.claim), tried)),
      ...(required.length > 0 && (range || trial.claims.length > 0) ? [target(required.map(commandOfCheck))] : []),
    ];
  });

  const plan: Plan = {
    v: 1,
    at: session.now().toISOString(),
    nonce: Buffer.from(session.random(12)).toString("base64url"),
    policy: policy.digest,
    range: range && { base: range.base, head: range.head },
    ...settingOf(policy),
    jobs: jobs.all(),
    targets,
  };
  return {
    plan: writer.key ? { ...plan, sigs: [writer.key.sign("plan", idOf(plan))] } : plan,
    policy,
    writer,
    draws,
    refused,
  };
}

const commandsOf = (policy: Policy, claim: Entry<"claim">): Command[] =>
  (claim.body.evidence ?? []).map((evidence) => commandFor(policy, evidence));

function whyNotRun(policy: Policy, claim: Entry<"claim">, commandsAllowed: boolean): string | undefined {
  const commands = commandsOf(policy, claim);
  if (commands.some(({ run }) => isMark(run))) return "its command was erased; claim the work again";
  const hollow = commands.find(({ run }) => cannotFail(run));
  if (hollow) return `"${clip(hollow.run, 100)}" cannot fail, so it proves nothing`;
  const own = commandsAllowed ? undefined : commands.find(({ check }) => check === undefined);
  return own && `"${clip(own.run, 100)}" was chosen in another clone; read it, then pass --allow-commands`;
}
