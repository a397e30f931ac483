import { listOf, plain, shortId } from "../../text/plain.js";
import type { Identity } from "../../verbs/identity.js";
import { table } from "../style.js";

const STANDING = {
  signed: "signed: the policy lists your key for this name",
  unsigned: "unsigned: the policy lists no key for this name, so anyone can write under it",
  borrowed: "BORROWED: the policy lists keys for this name and you hold none, so your records do not count",
};

export function identityLines({ actor, files, publicKey, standing, may, id }: Identity): string[] {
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
