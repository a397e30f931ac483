// What must not be in a commit, whatever the checks say of it.

import { credentialFinder, type Environment } from "../../text/secrets.js";

/** GitHub warns of a larger file, and refuses one of twice the size. */
export const LARGEST_FILE_BYTES = 50 * 1024 * 1024;

const MARKER = /^(<{7}|>{7})( |\r?$)/;
/** Code that reads keys names their header. A key has its data after it. */
const KEY_HEADER_ALONE = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY( BLOCK)?-----(?!.{0,200}?[A-Za-z\d+/]{20})/gs;
/** Vendors' manuals end their sample keys so. */
const SAMPLE = /[\w/+]{0,60}EXAMPLE(KEY)?\b/g;

export const hasConflictMarker = (lines: readonly string[]): boolean => lines.some((line) => MARKER.test(line));

/** Makes a test that names the kind of credential among a file's new lines. `isOld` says that the base has a line already. */
export function newCredentialFinder(env: Environment, isOld: (line: string) => boolean) {
  const find = credentialFinder(env);
  // Without its NULs, ASCII in UTF-16 is ASCII.
  const findIn = (text: string) => {
    const bare = text.replaceAll("\0", "").replace(KEY_HEADER_ALONE, "");
    return find(bare.includes("EXAMPLE") ? bare.replace(SAMPLE, "") : bare);
  };
  return (lines: readonly string[]): string | undefined => {
    if (!findIn(lines.join("\n"))) return undefined;
    // A private key is known by its data, which is on the lines after its header.
    const isMoved = (line: string, at: number) =>
      line.includes("PRIVATE KEY-----") ? isOld(line) && isOld(lines[at + 2] ?? line) : findIn(line) && isOld(line);
    return findIn(lines.filter((line, at) => !isMoved(line, at)).join("\n"));
  };
}
