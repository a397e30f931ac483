import { badInput, refused } from "../../errors.js";
import type { Closes, RequestItem } from "../../generated/types.js";
import { nameMark } from "../../records/marks.js";
import { clip, listOf, shellWord, shortId } from "../../text/plain.js";
import { resolveRecord } from "../ids.js";
import type { World } from "../world.js";
import { isQuestion, type Request } from "./family.js";
import { requestState } from "./state.js";
import { endedRefusal } from "./take.js";

/** What a claim offers, as its options say it. */
export interface Offer {
  check?: string[];
  blocked?: string;
}

/** What `REQUEST[:ITEM]` names. With `offer`, a claim that could never close it is refused before anything runs. */
export function resolveCloses(world: World, spec: string, offer?: Offer): Closes {
  const [, prefix = "", name] = /^([^:]*)(?::(.*))?$/s.exec(spec) ?? [];
  const request = resolveRecord(world.records, prefix, "request");
  const item = name === undefined ? undefined : itemOf(request, name);
  const state = requestState(world, request);
  if (state.cancel) throw endedRefusal(state);
  if (offer && offer.blocked === undefined) refuseUnfit(request, item, offer);
  return { request: request.id, item: item?.name };
}

/** By name, or by place as `@3`. */
export function itemOf({ id, body: { items = [] } }: Request, name: string): RequestItem {
  const item = /^@\d+$/.test(name)
    ? items[Number(name.slice(1)) - 1]
    : items.find((each) => nameMark(each.name) === nameMark(name.trim()));
  if (item) return item;
  const names = items.map((each) => clip(each.name, 40));
  const hint = items.length > 0 ? `it has ${listOf(names, 20)}` : "it has no checklist: name the request alone";
  throw badInput("unknown-item", `request ${shortId(id)} has no item "${clip(name, 80)}"`, hint);
}

function refuseUnfit(request: Request, item: RequestItem | undefined, { check = [] }: Offer): void {
  const id = shortId(request.id);
  if (isQuestion(request)) {
    throw badInput("usage", `${id} is a question, and only a reply closes it`, `git loop reply ${id} "<answer>"`);
  }
  if (!item && request.body.items?.length) {
    const hints = [`--closes ${id}:<item>, once for each row that this proves`, `git loop show ${id}`] as const;
    throw badInput("item-needed", `request ${id} has a checklist, so a claim must name its rows`, ...hints);
  }
  const needs = item?.check ?? request.body.check;
  if (needs !== undefined && !check.includes(needs)) {
    const what = item ? `"${clip(item.name, 80)}"` : `request ${id}`;
    throw refused(
      "wrong-check",
      `only a claim with the check ${needs} closes ${what}`,
      `add --check ${shellWord(needs)}`,
    );
  }
}
