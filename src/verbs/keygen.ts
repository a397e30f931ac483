import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { badInput, codeOf, couldNot, messageOf } from "../errors.js";
import { generateKey, parseKey } from "../records/signatures.js";

/** Writes a new private key that only its owner can read. A key that is lost cannot be made again, so none is replaced. */
export function keygen({ out }: { out: string }): { publicKey: string } {
  const pem = generateKey();
  try {
    mkdirSync(dirname(out), { recursive: true, mode: 0o700 });
    writeFileSync(out, pem, { flag: "wx", mode: 0o600, flush: true });
  } catch (error) {
    if (codeOf(error) === "EEXIST" && (error as NodeJS.ErrnoException).syscall === "open") {
      throw badInput("exists", `${out} already exists, and was left as it is`, "name another file with --out");
    }
    throw couldNot("unwritable", `cannot write ${out}: ${messageOf(error)}`, "name another file with --out");
  }
  return { publicKey: parseKey(pem, out).publicKey };
}
