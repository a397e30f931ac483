/** Our part of one file. Both steps are pure, and doing either twice changes nothing. */
export interface Edit {
  /** From the top of the work tree. */
  file: string;
  /** `text` is empty when there is no file. */
  add(text: string): string;
  /** The parts of `text` that `remove` would take for leftovers of ours, though the user made them. */
  emptyParts?(text: string): string[];
  /** `spared` are the parts that were empty before `add`. Empty text means that nothing is left of the file. */
  remove(text: string, spared: readonly string[]): string;
}
