// A third of computing a large ledger's views is checking signatures, and nearly all are valid. So the rules go on as if
// they were, while a second thread checks.
import { deferringSignatures, noteSignature } from "../records/signatures.js";
import { first } from "../rules/world.js";
import { SharedWork } from "./shared-work.js";
import type { Input } from "./tasks.js";

const BATCH = 250;
/** At most this many batches wait, which bounds memory. */
const BACKLOG = 24;

/** Runs `work`, and says whether each signature that it took for valid is so. If not, all that it concluded must go. */
export function withSignaturesAside(work: () => void): boolean {
  const checking = new SharedWork("signatures");
  /** In the order in which their results will come. */
  const assumed = new Set<string>();
  let batch: Input<"signatures"> = [];
  let [met, allValid] = [0, true];
  const settle = () => {
    const output = checking.next() ?? [];
    const names = first(assumed, output.length);
    for (const [at, name] of names.entries()) {
      assumed.delete(name);
      if (!noteSignature(name, output[at] === true)) allValid = false;
    }
  };
  try {
    deferringSignatures((name, id, signature) => {
      if (assumed.has(name)) return true;
      // Everyday commands meet only a few.
      if (++met <= BATCH) return false;
      assumed.add(name);
      if (batch.push({ id, signature }) === BATCH) {
        checking.add(batch);
        batch = [];
        if (assumed.size >= BACKLOG * BATCH) settle();
      }
      return true;
    }, work);
    if (batch.length > 0) checking.add(batch);
    while (assumed.size > 0) settle();
    return allValid;
  } finally {
    checking.close();
  }
}
