import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { badInput } from "../errors.js";
import type { Signature } from "../generated/types.js";
import { compareText } from "../text/plain.js";
import { type AnyRecord, isKnown, sha256 } from "./record.js";
import { isObject } from "./validate.js";

/** Signed along with the id, so that a signature made for one use is worthless for another. */
export type Purpose = "record" | "draw" | "plan" | "track-record";

export interface SigningKey {
  publicKey: string;
  sign(purpose: Purpose, id: string): Signature;
}

const PREFIX = "ed25519:";
const message = (purpose: Purpose, id: string) => Buffer.from(`git-loop/v1/${purpose}\n${id}`);

/** A new private key, as PKCS #8 PEM. */
export const generateKey = (): string =>
  generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();

export function parseKey(pem: string, source: string): SigningKey {
  const bad = () =>
    badInput("bad-key", `${source} does not hold an Ed25519 private key`, "make one: git loop keygen --out FILE");
  let key: KeyObject;
  try {
    key = createPrivateKey(pem);
  } catch {
    throw bad();
  }
  if (key.asymmetricKeyType !== "ed25519") throw bad();
  const publicKey = PREFIX + createPublicKey(key).export({ format: "jwk" }).x;
  return {
    publicKey,
    sign: (purpose, id) => ({ key: publicKey, value: sign(null, message(purpose, id), key).toString("base64url") }),
  };
}

const publicKeys = new Map<string, KeyObject>();

export function isValidSignature({ key, value }: Signature, purpose: Purpose, id: string): boolean {
  const bytes = Buffer.from(value, "base64url");
  // One spelling only: a draw hashes this text.
  if (bytes.toString("base64url") !== value) return false;
  try {
    const parsed =
      publicKeys.get(key) ??
      createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x: key.slice(PREFIX.length) }, format: "jwk" });
    publicKeys.set(key, parsed);
    return verify(null, message(purpose, id), parsed, bytes);
  } catch {
    return false;
  }
}

export function signaturesOf(record: AnyRecord): Signature[] {
  if (isKnown(record)) return record.sigs ?? [];
  const { sigs } = record.stored;
  return Array.isArray(sigs)
    ? sigs.filter((sig) => isObject(sig) && typeof sig.key === "string" && typeof sig.value === "string")
    : [];
}

/** Several rules and views ask about the same record, each with its own copy of it. */
const verified = new Map<string, boolean>();
const MOST_REMEMBERED = 50_000;

export function noteSignature(name: string, valid: boolean): boolean {
  if (verified.size > MOST_REMEMBERED) verified.clear();
  verified.set(name, valid);
  return valid;
}

/** True takes a signature for valid, for now. False has it checked at once. */
export type Deferral = (name: string, id: string, signature: Signature) => boolean;
let deferral: Deferral | undefined;

/** Nothing that `work` concludes holds until the caller has checked each signature that `defer` took on. */
export function deferringSignatures(defer: Deferral, work: () => void): void {
  deferral = defer;
  try {
    work();
  } finally {
    deferral = undefined;
  }
}

/** Whether one of `keys` really signed the record. Other signatures are not looked at, since each costs time. */
export function isSignedBy(record: AnyRecord, keys: readonly string[]): boolean {
  return signaturesOf(record).some((sig) => {
    if (!keys.includes(sig.key)) return false;
    const name = sha256(`${record.id} ${sig.key} ${sig.value}`);
    return (
      verified.get(name) ??
      (deferral?.(name, record.id, sig) || noteSignature(name, isValidSignature(sig, "record", record.id)))
    );
  });
}

/** Two copies of one record as one, or undefined when `copy` brings no new signature. */
export function poolSignatures<R extends AnyRecord>(held: R, copy: AnyRecord): R | undefined {
  const name = (sig: Signature) => `${sig.key} ${sig.value}`;
  const pool = new Map(signaturesOf(held).map((sig) => [name(sig), sig]));
  const fresh = signaturesOf(copy).filter((sig) => !pool.has(name(sig)));
  if (fresh.length === 0) return undefined;
  for (const sig of fresh) pool.set(name(sig), sig);
  const sigs = [...pool].sort(([a], [b]) => compareText(a, b)).map(([, sig]) => sig);
  return isKnown(held) ? { ...held, sigs } : { ...held, stored: { ...held.stored, sigs } };
}
