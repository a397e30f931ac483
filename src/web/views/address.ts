// The address of each view. It is all after the "#", so that it works in a file too.

import { shortId } from "../../text/plain.js";

export interface Address {
  view: string;
  /** A record's id, or an entity. */
  item?: string;
  tab?: string;
  query: Record<string, string>;
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

export function parseAddress(hash: string): Address {
  const [, path = "", query] = /^#?\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const [view, item, tab] = path.split("/").map((part) => decoded(part) || undefined);
  return { view: view ?? "night", item, tab, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function hrefOf({ view, item, tab, query = {} }: Partial<Address>): string {
  const path = [view === "night" ? "" : view, item, tab].flatMap((part) => (part ? encodeURIComponent(part) : []));
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#/${path.join("/")}${search && `?${search}`}`;
}

export const requestHref = (id: string, tab?: string): string => hrefOf({ view: "request", item: shortId(id), tab });
