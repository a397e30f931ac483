import { refused } from "../errors.js";
import type { Entry } from "../records/record.js";
import { written } from "../render/record.js";
import { claimState, mayWithdraw } from "../rules/claims/claims.js";
import { namesOf, type Observation, withdrawalOf } from "../rules/facts/names.js";
import { resolveRecord } from "../rules/ids.js";
import type { World } from "../rules/world.js";
import { requireOwnKey } from "../session/actor.js";
import type { Session } from "../session/session.js";
import { write } from "../session/write.js";
import { fold, shortId } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  id: text("id", "the id of the claim or alias", { required: true, offers: ["claim"] }),
  why: text("text", "a reason", { required: true }),
};
type WithdrawOptions = Given<typeof takes>;

/** Takes a claim or an alias back. Withdrawing it again returns the first withdrawal. */
export async function withdraw(session: Session, { id, why }: WithdrawOptions): Promise<Entry<"withdrawal">> {
  if (!why) throw usageError("withdraw needs a reason", 'withdraw ID --why "<reason>"');
  const [withdrawal] = await write<"withdrawal">(session, (world, writer) => {
    const alias = resolveRecord(world.records, id);
    if (alias.type === "observation" && alias.body.alias !== undefined) {
      requireOwnKey(world.policy, writer);
      return [withdrawalOf(world, alias) ?? { type: "withdrawal", about: withTwins(world, alias), body: { why } }];
    }
    const claim = resolveRecord(world.records, id, "claim");
    if (!mayWithdraw(world.policy, writer.actor.name, claim)) {
      throw refused(
        "not-yours",
        `claim ${shortId(claim.id)} is ${claim.actor.name}'s, and only its claimant or a reviewer withdraws it`,
        `to dispute it: git loop review ${shortId(claim.id)} --fail --why "<reason>"`,
      );
    }
    requireOwnKey(world.policy, writer);
    return [claimState(world, claim).withdrawal ?? { type: "withdrawal", about: [claim.id], body: { why } }];
  });
  return withdrawal as Entry<"withdrawal">;
}

/** Two clones may each have joined the same two names. */
function withTwins(world: World, alias: Observation): string[] {
  const pairOf = ({ body }: Observation) => [body.entity, body.alias ?? ""].map(fold).sort().join("\n");
  const twins = namesOf(world, alias.body.entity).links.filter((link) => pairOf(link) === pairOf(alias));
  return [...new Set([alias, ...twins].map(({ id }) => id))];
}

export default verb({
  name: "withdraw",
  summary: "take a claim or an alias back",
  details: "Only its claimant or a reviewer can. A failure that was already recorded still counts.",
  takes,
  args: ["id"],
  examples: ['withdraw 3f2a91 --why "it covers only the first login"'],
  run: withdraw,
  text: written,
  mcp: {
    effect: "appends",
    idempotent: true,
    description: "Take back a claim of yours that you have found to be wrong.",
  },
});
