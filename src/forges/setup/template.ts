import type { Settings } from "./scripts.js";

/** The CI files of one forge. */
export interface Template {
  /** The file that `link` and `unlink` edit. */
  linkedFrom?: string;
  /** By path, each file's text. */
  files: Record<string, (settings: Settings, workTree: string) => string>;
  /** Makes the forge read the files, where it would not by itself. Returns the paths that it changed. */
  link?(workTree: string): string[];
  unlink?(workTree: string): string[];
  /** What only a person can do on the forge, once there is a key in `keyFile`. */
  nextSteps(keyFile: string, workTree: string): { secrets: string[]; afterwards: string[] };
}
