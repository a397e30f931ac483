import { plain, plainJson, plural } from "../../text/plain.js";
import { type Command, usageError } from "../command.js";
import { hintAtSync, REMOTE_OPTION, worldFor } from "../world.js";
import { importCommand } from "./import.js";

const identityCommand: Command = {
  usage: "identity",
  summary: "show who your records are written as",
  details:
    "The name comes from --as, LOOP_ACTOR, the agent harness or CI, then git's user.name. LOOP_KIND, LOOP_ROLE and " +
    "LOOP_MODEL fill the rest, and LOOP_KEY_FILE or LOOP_KEY gives the signing key.\n\n" +
    "To rotate a key: list the new one beside the old, run --countersign with the new one, sync, then drop the old one.",
  options: [
    ["--record", "store the identity now, rather than with its first write"],
    ["--countersign <old-key>", "sign every record of yours that this public key signed"],
    ["--up-to <commit>", "with --countersign: only what the ledger held at this commit, for a key that leaked"],
  ],
  examples: ["identity", "identity --as builder --record", "identity --as ci --countersign ed25519:OLD"],
  async run({ session, options }) {
    const { countersign: oldKey, upTo } = options;
    if (oldKey !== undefined) {
      const done = await (await import("../../verbs/trust/countersign.js")).countersign(session, { oldKey, upTo });
      return { json: done, text: () => [`countersigned ${plural(done.countersigned, "record")}`] };
    }
    if (upTo) throw usageError("--up-to goes with --countersign", "identity --countersign KEY --up-to COMMIT");
    const result = await (await import("../../verbs/identity.js")).identity(session, options);
    const { identityLines } = await import("../render/identity.js");
    return { json: result, text: () => identityLines(result) };
  },
};

const keygenCommand: Command = {
  usage: "keygen",
  summary: "make a signing key",
  details:
    "Writes an Ed25519 private key that only you can read, and prints its public key. It needs no repository, and never " +
    "replaces a file. Keep the key outside the work tree, and out of reach of the agents whose work it judges.",
  options: [["--out <file>", "where to write the private key (required)"]],
  examples: ["keygen --out ~/.config/git-loop/ci.key"],
  async run({ options: { out }, say }) {
    if (!out || out === "-") throw usageError("keygen needs a file for the private key", "keygen --out FILE");
    const result = (await import("../../verbs/keygen.js")).keygen({ out });
    say(`wrote the private key to ${plain(out)}; never commit it`);
    say("to sign with it, set LOOP_KEY_FILE to that path, and list this public key under actors.NAME.keys:");
    return { json: result, text: () => [result.publicKey] };
  },
};

const trustCommand: Command = {
  usage: "trust [actor]",
  summary: "show whose word has held up, and how often it is checked",
  details:
    "For each name, model and class: the verdicts that carry weight, the estimated share of false claims with its 80% " +
    "interval, today's chance of a check and why, the passes needed to bring that to a half, and the time spent and saved.",
  options: [["--export", "print a signed track record, for another repository's import"], REMOTE_OPTION],
  examples: ["trust", "trust builder", "trust --export > track-record.json"],
  async run(call) {
    const [actor] = call.args;
    if (call.options.export) {
      if (call.options.remote)
        throw usageError("--export signs this clone's records, not a remote's", "trust --export");
      const { exportTrackRecord } = await import("../../verbs/trust/track-record.js");
      const record = await exportTrackRecord(call.session, { actor });
      return { json: record, text: () => [plainJson(record, 2)] };
    }
    const world = await worldFor(call);
    hintAtSync(call, world);
    const report = (await import("../../verbs/trust.js")).trustIn(world, { actor });
    const { actorLines, overviewLines } = await import("../render/trust.js");
    return { json: report, text: () => (actor === undefined ? overviewLines : actorLines)(report), page: true };
  },
};

export const trustCommands: Command[] = [identityCommand, keygenCommand, trustCommand, importCommand];
