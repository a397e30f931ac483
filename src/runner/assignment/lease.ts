// A worker's hold on its request, and the events in which it says what it has done.

import { messageOf } from "../../errors.js";
import { ownEnvironment } from "../../evidence/command.js";
import type { Actor, EventBody, RunStep } from "../../generated/types.js";
import type { Draft, Entry } from "../../records/record.js";
import { isJudge } from "../../rules/actors.js";
import { after } from "../../rules/requests/budget.js";
import type { Request } from "../../rules/requests/family.js";
import type { Taker } from "../../rules/requests/lease.js";
import { leaseOf, roundOf, sameTaker, standingTakes, takerOf } from "../../rules/requests/lease.js";
import type { RequestState } from "../../rules/requests/state.js";
import { hasPassed, requestState } from "../../rules/requests/state.js";
import { nextRound } from "../../rules/requests/take.js";
import { currentWriter } from "../../session/actor.js";
import { placeOf } from "../../session/request-events.js";
import type { Session } from "../../session/session.js";
import { writeAny } from "../../session/write.js";
import { clip } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import { parseDuration } from "../../text/time.js";
import type { Landing } from "../delivery/landing.js";
import { worldFor } from "../delivery/landing.js";
import type { Outcome } from "./outcome.js";

export class Lease {
  private round = 1;
  private lookedAt: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly taker: Taker;
  /** Writes under the agent's name. It has no key, or the verifier's verdicts would be its own. */
  readonly session: Session;

  constructor(
    private readonly landing: Landing,
    private readonly request: Request,
    name: string,
    model: string | undefined,
  ) {
    const { session } = landing;
    this.session = {
      ...session,
      as: name,
      env: { ...ownEnvironment(session.env), LOOP_KIND: "agent", LOOP_MODEL: model },
    };
    this.taker = { name, place: placeOf(session) };
  }

  /** False when another has it. Between clones, whoever reached the remote first keeps it. */
  async take(): Promise<boolean> {
    const { remote } = this.landing;
    let isFree = false;
    await this.write((state, now) => {
      const { hold } = state;
      isFree = !hold || hold.released || hasPassed(hold.until, now) || sameTaker(takerOf(hold.take), this.taker);
      this.round = nextRound(state, now);
      return isFree ? { kind: "take", until: this.until(now), unattended: true } : undefined;
    });
    if (!isFree) return false;
    const reached = (await remote?.tryExchange()) ?? true;
    const world = worldFor(this.landing);
    const { events } = requestState(world, this.request);
    const rivals = standingTakes(events).filter(
      (take) => roundOf(take) >= this.round && !sameTaker(takerOf(take), this.taker),
    );
    if (!reached || rivals.length > 0) {
      await this.giveBack();
      return false;
    }
    const renew = () =>
      this.write((_, now) => ({ kind: "progress", until: this.until(now), unattended: true })).then(() =>
        remote?.tryExchange(),
      );
    const every = Math.min(parseDuration(leaseOf(this.landing.policy)) / 3, 2 ** 30);
    this.timer = setInterval(
      () => renew().catch((error) => this.session.say(`warning: could not renew a lease: ${messageOf(error)}`)),
      every,
    ).unref();
    return true;
  }

  /** Someone has cancelled the request, or taken it over. */
  isLost(): boolean {
    const { cancel, hold } = requestState(worldFor(this.landing), this.request);
    return cancel !== undefined || (hold !== undefined && hold.round > this.round);
  }

  /** As `isLost`, for asking often, and from a timer. */
  hasBeenLost(): boolean {
    try {
      const tip = this.session.ledger.tip();
      const isNew = tip !== this.lookedAt;
      this.lookedAt = tip;
      return isNew && this.isLost();
    } catch {
      // The stage that is under way meets the same trouble, and reports it.
      return false;
    }
  }

  /** For records that are not events. */
  store(records: (Entry | Draft)[], actor?: Actor): Promise<void> {
    return this.write(() => undefined, records, actor);
  }

  /** `records` are stored with it, or not at all. */
  note(run: RunStep, { text, cost, records, actor }: Outcome): Promise<void> {
    return this.write((_, now) => ({ kind: "progress", until: this.until(now), run, text, cost }), records, actor);
  }

  /** The one who took it, with more said of who that is. */
  actorWith(fields: Partial<Actor>): Actor {
    return { ...currentWriter(this.session, this.landing.policy).actor, ...fields };
  }

  /** The lease itself spends no attempt: the runner counts those. */
  async giveBack(): Promise<void> {
    clearInterval(this.timer);
    await this.write(() => ({ kind: "release", voids: true }));
    await this.landing.remote?.tryExchange();
  }

  private until(now: Date): string {
    return after(now.toISOString(), leaseOf(this.landing.policy));
  }

  private async write(
    decide: (state: RequestState, now: Date) => EventBody | undefined,
    also: (Entry | Draft)[] = [],
    actor?: Actor,
  ): Promise<void> {
    const { request } = this;
    const { policy, session } = this.landing;
    // A judge holds no key, so the runner's vouches for what it said.
    const writer = currentWriter(actor && isJudge(actor) ? session : this.session, policy);
    await writeAny(
      this.session,
      (world) => {
        const body = decide(requestState(world, request), world.now);
        const text = body?.text && clip(redact(body.text, this.session.env), 2000);
        return body
          ? [
              ...also,
              {
                type: "event",
                about: [request.id],
                body: { ...body, text, round: this.round, place: this.taker.place },
              },
            ]
          : also;
      },
      { policy, writer: { ...writer, actor: actor ?? writer.actor } },
    );
  }
}
