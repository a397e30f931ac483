import type { Flag, Place } from "../generated/types.js";
import { treeKey } from "../records/keys.js";
import { whyNotCounted } from "../rules/actors.js";
import { type ClaimState, claimState } from "../rules/claims/claims.js";
import { GRAVE_FLAGS } from "../rules/claims/classes.js";
import { MOST_UNNOTICED, PROOF_MEANINGS } from "../rules/claims/grades.js";
import { linkedClaims } from "../rules/claims/links.js";
import type { Gate } from "../rules/gate/gate.js";
import { UNSIGNED } from "../rules/gate/gate.js";
import type { Change } from "../rules/gate/range.js";
import type { World } from "../rules/world.js";
import { listOf, plural, shortId } from "../text/plain.js";
import { checklistItems } from "./comment-checklist.js";
import { claimLines, type Scene, verdictLines } from "./comment-claim.js";
import { capped, nested, type Quote, section, sizeOf } from "./markdown.js";

/** The first line of the bot's comment, by which it finds it again. */
export const MARKER = "<!-- git-loop -->";

export interface Judged {
  world: World;
  change: Pick<Change, "commits" | "tree"> & Partial<Pick<Change, "merged">> & { head: string };
  gate: Gate;
  /** The forge's page for a line of a file at the pull request's commit. */
  linkTo?(place: Place): string;
  /** It was merged with what is ahead of it in a merge queue. */
  queued?: boolean;
}

const claimsOf = ({ world, change }: Judged): ClaimState[] =>
  linkedClaims(world.records, change.commits).map((claim) => claimState(world, claim));

/** The comment, in at most `limit` bytes, which is never more than as many characters. */
export function commentFor(judged: Judged, quote: Quote, limit: number): string {
  const { world, change, gate } = judged;
  const scene: Scene = { world, tree: change.merged?.tree ?? change.tree, reviewed: change.tree, quote };
  const isGrave = ({ kind }: Flag) => GRAVE_FLAGS.includes(kind);
  const unnoticed = gate.unnoticed.map((place) => {
    const text = quote(`${place.path}:${place.line}`);
    return `- ${judged.linkTo ? `[${text}](${judged.linkTo(place)})` : text}`;
  });
  const claims = claimsOf(judged);
  const blamed = new Set(gate.reasons.map(({ id }) => id));
  const rank = ({ claim, live }: ClaimState) => (blamed.has(claim.id) ? 0 : live ? 1 : 2);
  const reasons = gate.reasons.map(({ message, hint }) => nested(`- ${quote(message)}`, [`- to do: ${quote(hint)}`]));
  const parts: [heading: string, items: string[][]][] = [
    ["Old tests that break or are gone", gate.flags.filter(isGrave).map((flag) => [flagLine(quote, flag)])],
    ["Changed lines that no test notices", capped(unnoticed, MOST_UNNOTICED).map((line) => [line])],
    ["Why the gate is closed", reasons],
    ["Accepted without a pass", gate.notes.map((note) => [`- ${quote(note)}`])],
    ["Flags", gate.flags.filter((flag) => !isGrave(flag)).map((flag) => [flagLine(quote, flag)])],
    ["Claims", claims.toSorted((a, b) => rank(a) - rank(b)).map((state) => claimLines(scene, state))],
    ["Checklists", checklistItems(scene, claims)],
    ["Verdicts on the whole change", wholeChangeVerdicts(scene, claims)],
  ];

  const title = `### ${gate.open ? "✅ git loop: gate open" : "❌ git loop: gate closed"}`;
  const lines = [
    ...[MARKER, title, ""],
    ...(gate.proof ? [`Proof: **${gate.proof}** (${PROOF_MEANINGS[gate.proof]}).`, ""] : []),
    `Commit \`${shortId(change.head)}\`${judged.queued ? ", in the merge queue" : ""}: ${tally(claims)}${gate.unsigned ? `; ${UNSIGNED}` : ""}.`,
  ];
  const filled = parts.filter(([, items]) => items.length > 0);
  for (const [index, [heading, items]] of filled.entries()) {
    // Each later section keeps a share, so that a flood in one hides no other.
    const room = limit - sizeOf(lines) - ((filled.length - index - 1) * limit) / 10;
    lines.push(
      ...section(
        heading,
        items.map((item) => item.join("\n")),
        room,
      ),
    );
  }
  return lines.join("\n");
}

/** One line for the commit status, of our own words only, and short of GitHub's 140 characters. */
export function statusLine(judged: Judged): string {
  const { open, reasons, notes, proof } = judged.gate;
  const codes = listOf([...new Set(reasons.map(({ code }) => code))], 4);
  if (!open) return `Gate closed for ${plural(reasons.length, "reason")}: ${codes}`;
  const accepted = notes.length > 0 ? `; ${notes.length} not re-run or waived` : "";
  return `Gate open: ${plural(claimsOf(judged).filter(({ live }) => live).length, "claim")}${proof ? `, ${proof}` : ""}${accepted}`;
}

function tally(claims: ClaimState[]): string {
  if (claims.length === 0) return "no claim is linked to this change";
  const withdrawn = claims.filter(({ withdrawal }) => withdrawal).length;
  return `${plural(claims.length, "claim")}${withdrawn > 0 ? `, ${withdrawn} withdrawn` : ""}`;
}

const flagLine = (quote: Quote, { message, names = [] }: Flag): string =>
  `- ${quote(message)}${names.length > 0 ? `: ${listOf(names.map((name) => quote(name, 120)))}` : ""}`;

/** Required checks that no claim cites, and reviews of the range. */
function wholeChangeVerdicts(scene: Scene, states: ClaimState[]): string[][] {
  const claims = states.map(({ claim }) => claim);
  return [...new Set([scene.reviewed, scene.tree])]
    .flatMap((tree) => scene.world.records.find(treeKey(tree), "verdict").filter(({ body }) => body.tree === tree))
    .filter(
      (verdict) =>
        (verdict.body.kind === "review" || verdict.body.tree === scene.tree) &&
        !verdict.about?.length &&
        !whyNotCounted(scene.world.policy, verdict, claims),
    )
    .slice(-5)
    .map((verdict) => verdictLines(scene, verdict, claims));
}
