import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { badInput, codeOf, couldNot, messageOf } from "../errors.js";
import { generateKey, parseKey } from "../records/signatures.js";
import { plain } from "../text/plain.js";
import { text } from "./define/options.js";
import { usageError, verb } from "./define/verb.js";

const takes = {
  out: text("file", "a file for the private key", { required: true }),
};

/** Writes a new private key that only its owner can read. A key that is lost cannot be made again, so none is replaced. */
function keygen({ out }: { out: string }): { publicKey: string } {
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

export default verb({
  name: "keygen",
  summary: "make a signing key",
  details:
    "Writes an Ed25519 private key that only you can read, and prints its public key. It needs no repository, and " +
    "never replaces a file. Keep the key outside the work tree, and out of reach of the agents whose work it " +
    "judges.",
  takes,
  examples: ["keygen --out ~/.config/git-loop/ci.key"],
  command({ say }, { out }) {
    if (!out || out === "-") throw usageError("keygen needs a file for the private key", "keygen --out FILE");
    const result = keygen({ out });
    say(`wrote the private key to ${plain(out)}; never commit it`);
    say("to sign with it, set LOOP_KEY_FILE to that path, and list this public key under actors.NAME.keys:");
    return { json: result, text: () => [result.publicKey] };
  },
  mcp: false,
});
