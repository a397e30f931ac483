import { badInput } from "../errors.js";
import { flagText, proofText } from "../render/record.js";
import { green, red } from "../render/style.js";
import { placesText } from "../rules/claims/grades.js";
import { claimGate } from "../rules/gate/claim.js";
import type { Gate } from "../rules/gate/gate.js";
import { UNSIGNED } from "../rules/gate/gate.js";
import { rangeGate } from "../rules/gate/range.js";
import { resolveRecord } from "../rules/ids.js";
import { requestGate } from "../rules/requests/gate.js";
import type { World } from "../rules/world.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { plain } from "../text/plain.js";
import { type Given, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  id: text("id", "a claim or a request", { offers: ["claim", "request"] }),
  range: text("A..B", "in place of an id: a branch against its target, such as origin/main..HEAD, under A's policy"),
};
type GateOptions = Given<typeof takes>;

export async function gate(session: Session, { id, range }: GateOptions): Promise<Gate> {
  if (range !== undefined && id === undefined) {
    const change = await (await import("../change/range.js")).readRange(session, range);
    return rangeGate(change.world, change);
  }
  if (id === undefined || range !== undefined) {
    throw badInput(
      "usage",
      "gate takes an id or a range",
      "git loop gate ID, or git loop gate --range origin/main..HEAD",
    );
  }
  return gateIn(await read(session), id);
}

function gateIn(world: World, id: string): Gate {
  const entry = resolveRecord(world.records, id, "claim", "request");
  return entry.type === "claim" ? claimGate(world, entry) : requestGate(world, entry);
}

function gateLines({ open, reasons, notes, flags, proof, unnoticed, unsigned }: Gate): string[] {
  return [
    open ? green("gate open") : red("gate closed"),
    ...(proof ? [`  proof: ${proofText(proof)}`] : []),
    ...reasons.flatMap(({ message, hint }) => [`  - ${plain(message)}`, `    hint: ${plain(hint)}`]),
    ...notes.map((note) => `  note: ${plain(note)}`),
    ...(unsigned ? [`  note: ${UNSIGNED}`] : []),
    ...new Set(flags.map((flag) => `  flag: ${plain(flagText(flag))}`)),
    ...(unnoticed.length > 0 ? [`  no test notices: ${plain(placesText(unnoticed))}`] : []),
  ];
}

export default verb({
  name: "gate",
  summary: "say whether a range, claim or request has been proved",
  details:
    "Exits 0 when the gate is open and 1 when it is closed, listing each reason with its remedy. It runs nothing.",
  takes,
  args: ["id"],
  examples: ["gate --range origin/main..HEAD", "gate 3f2a91"],
  run: gate,
  look({ world }, { id, range }) {
    if (id === undefined || range !== undefined)
      throw usageError("without a clone, gate takes an id and no range", "gate ID --remote URL");
    return gateIn(world, id);
  },
  text: gateLines,
  exit: ({ open }) => (open ? 0 : 1),
  mcp: {
    effect: "reads",
    description:
      "Ask whether a claim, a request or a range of commits has been proved. It runs nothing. `open: false` comes with " +
      "each reason and its remedy. Your own claim stays closed until someone else has verified it.",
  },
});
