import type { Actor } from "../generated/types.js";
import { identityKey } from "../records/keys.js";
import { table } from "../render/style.js";
import { keysOfActor, may, type Right, type Standing } from "../rules/actors.js";
import { currentWriter } from "../session/actor.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { identityDraft, write } from "../session/write.js";
import { listOf, plain, plural, shortId } from "../text/plain.js";
import { flag, text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  record: flag("store the identity now, rather than with its first write"),
  countersign: text("old-key", "sign every record of yours that this public key signed", { on: ["cli"] }),
  upTo: text("commit", "with --countersign: only what the ledger held at this commit, for a key that leaked", {
    on: ["cli"],
  }),
};

export interface Identity {
  actor: Actor;
  /** The files behind `actor.instructions`. */
  files: string[];
  publicKey: string | null;
  /** What a record written now would be. */
  standing: Standing;
  /** The kinds of verdict by this actor that count. */
  may: Right[];
  /** The identity record, once there is one. */
  id: string | null;
}

/** Who a write would be recorded as. With `record`, the identity is stored now rather than with its first write. */
export async function identity(session: Session, { record = false }: { record?: boolean } = {}): Promise<Identity> {
  const { records, policy } = await read(session);
  const writer = currentWriter(session, policy);
  const { actor, key } = writer;
  const [held] = record
    ? await write<"identity">(
        session,
        (world) => [world.records.find(identityKey(actor), "identity")[0] ?? identityDraft(writer)],
        { policy, writer },
      )
    : records.find(identityKey(actor), "identity");
  const listed = keysOfActor(policy, actor.name);
  const standing = listed.length === 0 ? "unsigned" : key && listed.includes(key.publicKey) ? "signed" : "borrowed";
  return {
    actor,
    files: writer.instructionFiles,
    publicKey: key?.publicKey ?? null,
    standing,
    may: (["verify", "review"] as const).filter((right) => standing !== "borrowed" && may(policy, actor.name, right)),
    id: held?.id ?? null,
  };
}

const STANDING = {
  signed: "signed: the policy lists your key for this name",
  unsigned: "unsigned: the policy lists no key for this name, so anyone can write under it",
  borrowed: "BORROWED: the policy lists keys for this name and you hold none, so your records do not count",
};

function identityLines({ actor, files, publicKey, standing, may, id }: Identity): string[] {
  const rows = [
    ["name", actor.name],
    ["kind", actor.kind],
    ["role", actor.role],
    ["model", actor.model],
    ["instructions", actor.instructions && `${shortId(actor.instructions)} (${listOf(files)})`],
    ["key", publicKey ?? "none (LOOP_KEY_FILE names one)"],
    ["standing", STANDING[standing]],
    ["may", may.join(", ") || "neither verify nor review"],
    ["record", id ? shortId(id) : "none yet: the first write adds it"],
  ];
  return table(rows.flatMap(([label = "", value]) => (value ? [[label, plain(value)]] : [])));
}

export default verb({
  name: "identity",
  summary: "show who your records are written as",
  details:
    "The name comes from --as, LOOP_ACTOR, the agent client or CI, then git's user.name. LOOP_KIND, LOOP_ROLE and " +
    "LOOP_MODEL fill the rest, and LOOP_KEY_FILE or LOOP_KEY gives the signing key.\n\n" +
    "To rotate a key: list the new one beside the old, run --countersign with the new one, sync, then drop the old " +
    "one.",
  takes,
  examples: ["identity", "identity --as builder --record", "identity --as ci --countersign ed25519:OLD"],
  run: identity,
  text: identityLines,
  async command({ session }, { countersign: oldKey, upTo }) {
    if (oldKey !== undefined) {
      const done = await (await import("./identity/countersign.js")).countersign(session, { oldKey, upTo });
      return { json: done, text: () => [`countersigned ${plural(done.countersigned, "record")}`] };
    }
    if (upTo) throw usageError("--up-to goes with --countersign", "identity --countersign KEY --up-to COMMIT");
    return undefined;
  },
  mcp: false,
});
