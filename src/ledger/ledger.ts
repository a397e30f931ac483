import { couldNot } from "../errors.js";
import { committerTime } from "../git/history.js";
import { writeObjects } from "../git/objects.js";
import { isAncestor, resolve, swapRef } from "../git/refs.js";
import { LEDGER_REF, type Repo, requireWritable } from "../git/repo.js";
import type { AnyRecord } from "../records/record.js";
import { poolSignatures } from "../records/signatures.js";
import type { Purge } from "../rules/erasures.js";
import { type Author, joinCommit, recordCommits, type Tip } from "./commits.js";
import { IndexedRecords } from "./index-records.js";
import { IndexStore } from "./index-store.js";
import { noteLeftovers } from "./leftovers.js";
import { clearAbandonedRefLock, withLock } from "./lock.js";
import type { Meter } from "./meter.js";
import { type Rewritten, rewrite } from "./rewrite.js";

const SWAP_ATTEMPTS = 10;

interface Rebuild extends Purge {
  /** More tips, whose histories are rebuilt along with the ledger's. */
  also: string[];
  moveCopies(rewritten: Rewritten): void;
}

/** `refs/loop/ledger` in one clone or, on a server, the branch that holds the ledger. */
export class Ledger {
  private readonly store: IndexStore;
  private readonly indexed: IndexedRecords;
  private opened = false;

  constructor(
    private readonly repo: Repo,
    private readonly ref = LEDGER_REF,
    meter: Meter = () => {},
  ) {
    this.store = new IndexStore(repo, ref, meter);
    this.indexed = new IndexedRecords(this.store);
  }

  tip(): string | undefined {
    return resolve(this.repo, this.ref);
  }

  /** The records as of now. */
  records(): IndexedRecords {
    this.store.level(this.opened || this.repo.plain || this.ref !== LEDGER_REF ? this.tip() : this.repo.tipAtOpen);
    this.opened = true;
    return this.indexed;
  }

  /**
   * Asks `decide` what to add while no one else writes, and stores it durably. Returns what was new. `decide` is asked
   * again if something that does not take our lock, such as a push into this clone, moves the ledger meanwhile.
   */
  append(author: Author, decide: (records: IndexedRecords) => readonly AnyRecord[]): AnyRecord[] {
    return this.moving((seen) => {
      const from = this.store.level(seen);
      const fresh = this.notYetHeld(decide(this.indexed));
      if (fresh.length === 0) return fresh;
      const { tip, objects } = recordCommits(this.repo, from, fresh, author);
      writeObjects(this.repo, objects);
      if (!this.swap(tip.id, from?.id)) return undefined;
      try {
        this.store.noteWrite(from, tip, fresh);
      } catch {
        // The records are safe, and the caller must hear so. The next read catches the index up.
      }
      return fresh;
    });
  }

  /** Makes the ledger hold the records of another ledger commit too. */
  include(author: Author, commit: string): string {
    return this.moving((from) => {
      const to = from ? this.union(author, from, commit) : commit;
      return to === from || this.swap(to, from) ? to : undefined;
    });
  }

  /** A commit that holds the records of both. No ref moves. */
  union(author: Author, ours: string, theirs: string, subject?: string): string {
    if (isAncestor(this.repo, theirs, ours)) return ours;
    if (isAncestor(this.repo, ours, theirs)) return theirs;
    const { tip, objects } = joinCommit(this.repo, [this.tipAt(ours), this.tipAt(theirs)], author, subject);
    writeObjects(this.repo, objects);
    return tip.id;
  }

  /** Moves, in one step, to a history that has the records of the ledger and of `theirs`, less those that `plan` drops. */
  rebuild(author: Author, theirs: string | undefined, plan: (records: IndexedRecords) => Rebuild): Rewritten {
    const { repo } = this;
    return this.moving((from) => {
      this.store.level(from);
      const { erasures, keepsakes, also, moveCopies } = plan(this.indexed);
      const tips = [from, theirs].filter((tip) => tip !== undefined);
      const rewritten = rewrite(repo, [...tips, ...also], erasures);
      if (rewritten.commits.size === 0) return rewritten;
      const after = (commit: string) => rewritten.commits.get(commit) ?? commit;
      if (rewritten.objects.length > 0) writeObjects(repo, rewritten.objects);
      let to = tips.map(after).reduce((ours, other) => this.union(author, ours, other));
      if (keepsakes.length > 0) {
        const { tip, objects } = recordCommits(repo, this.tipAt(to), keepsakes, author);
        writeObjects(repo, objects);
        to = tip.id;
      }
      noteLeftovers(repo, rewritten.superseded);
      moveCopies(rewritten);
      if (to !== from && !this.swap(to, from)) return undefined;
      if (from) this.store.noteRewrite(from, this.tipAt(after(from)), [...erasures.keys()]);
      return rewritten;
    });
  }

  /** Leaves nothing in the index's file of records that have left the ledger. */
  compactIndex(): void {
    this.store.level(this.tip());
    this.store.compact();
  }

  emptyIndex(): void {
    this.store.empty();
  }

  rebuildIndex(): void {
    this.store.rebuild();
  }

  close(): void {
    this.store.close();
  }

  /** As `close`, in a process that may soon open it again. */
  release(): void {
    this.store.release();
  }

  private tipAt(id: string): Tip {
    return { id, time: committerTime(this.repo, id) };
  }

  private moving<T>(attempt: (tip: string | undefined) => T | undefined): T {
    requireWritable(this.repo);
    this.opened = true;
    return withLock(this.repo, () => {
      for (let tries = 0; tries < SWAP_ATTEMPTS; tries++) {
        const result = attempt(this.tip());
        if (result !== undefined) return result;
      }
      throw couldNot("locked", `something else keeps moving ${this.ref}`, "try again; nothing was written");
    });
  }

  /** False when it is worth deciding again. */
  private swap(to: string, from: string | undefined): boolean {
    try {
      swapRef(this.repo, this.ref, to, from);
      return true;
    } catch (error) {
      if (clearAbandonedRefLock(this.repo, this.ref) || this.tip() !== from) return false;
      throw error;
    }
  }

  /** One copy of each record that is new, or that brings a new signature. */
  private notYetHeld(records: readonly AnyRecord[]): AnyRecord[] {
    const fresh = new Map<string, AnyRecord>();
    for (const record of records) {
      const twin = fresh.get(record.id);
      const held = this.indexed.held(record.id);
      if (twin) fresh.set(record.id, poolSignatures(twin, record) ?? twin);
      else if (!held || poolSignatures(held, record)) fresh.set(record.id, record);
    }
    return [...fresh.values()];
  }
}
