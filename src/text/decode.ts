// The one reader of bytes: UTF-8, or UTF-16 where a byte-order mark says so.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { badInput } from "../errors.js";

export const encodingOf = (bytes: Uint8Array): string => getBOMEncoding(bytes) ?? "utf-8";

/** The bytes of a user's file as text, without a byte-order mark. */
export function decode(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw badInput("bad-encoding", `${file} is not ${encodingOf(bytes).toUpperCase()} text`, "save it as UTF-8");
  }
}

/** For what a program wrote, where a stray byte is no reason to refuse the rest. */
export const decodeLoosely = (bytes: Uint8Array): string => new TextDecoder(encodingOf(bytes)).decode(bytes);
