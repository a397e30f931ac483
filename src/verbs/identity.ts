import type { Actor } from "../generated/types.js";
import { identityKey } from "../records/keys.js";
import { keysOfActor, may, type Right, type Standing } from "../rules/actors.js";
import { currentWriter } from "../session/actor.js";
import { read } from "../session/read.js";
import type { Session } from "../session/session.js";
import { identityDraft, write } from "../session/write.js";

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
