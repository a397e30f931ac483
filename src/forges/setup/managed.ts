// A written file starts with its settings and a checksum, so that a later run can tell whether anyone has edited it.

import { existsSync, readFileSync } from "node:fs";
import { sha256 } from "../../records/record.js";
import { decodeLoosely } from "../../text/decode.js";
import type { Settings } from "./scripts.js";

export interface Managed {
  /** With LF line ends, whatever the checkout has. */
  text: string;
  /** Undefined when the file is not one of ours. */
  settings: Settings | undefined;
  edited: boolean;
}

const HEADER = /^(# git loop setup \w+ --package (\S+) --shards (\d+)\n)# checksum (\w+).*\n/;

const checksum = (command: string, body: string): string => sha256(command + body).slice(0, 12);

export function stamped(target: string, settings: Settings, body: string): string {
  const command = `# git loop setup ${target} --package ${settings.package} --shards ${settings.shards}\n`;
  return `${command}# checksum ${checksum(command, body)}: once you edit this file, setup and uninstall leave it alone\n${body}`;
}

export function readManaged(path: string): Managed | undefined {
  if (!existsSync(path)) return undefined;
  const text = decodeLoosely(readFileSync(path)).replaceAll("\r\n", "\n");
  const [header = "", command = "", source, shards, sum] = HEADER.exec(text) ?? [];
  return {
    text,
    settings: source ? { package: source, shards: Number(shards) } : undefined,
    edited: sum !== checksum(command, text.slice(header.length)),
  };
}
