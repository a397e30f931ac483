// Which view is shown. The address is the only state, so Back, reloading and a copied link all work.

import { type Address, hrefOf, parseAddress } from "../views/address.js";
import { store } from "./store.js";

export const address = store(parseAddress(location.hash));

/** Where the reader was in each view that they have left. */
const scrolled = new Map<string, number>();
/** The request that they last had open, whose row gets the focus back. */
let cameFrom: string | undefined;

export const placeOf = ({ view, item }: Address): string => (view === "request" ? `${view}/${item}` : view);

function moveTo(next: Address): void {
  scrolled.set(placeOf(address.value), scrollY);
  cameFrom = address.value.view === "request" ? address.value.item : undefined;
  address.set(next);
}

export function go(next: Partial<Address>, replace = false): void {
  history[replace ? "replaceState" : "pushState"](null, "", hrefOf(next));
  moveTo(parseAddress(location.hash));
}

export function followAddress(): void {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => moveTo(parseAddress(location.hash)));
}

/** Once a view has been drawn. */
export function arrive(): void {
  scrollTo(0, scrolled.get(placeOf(address.value)) ?? 0);
  const row = cameFrom && document.querySelector<HTMLElement>(`main .row[data-id="${CSS.escape(cameFrom)}"] a`);
  const target = row || document.querySelector<HTMLElement>("main details[open] > summary");
  if (target) target.focus();
  else document.querySelector<HTMLElement>("main h1")?.focus({ preventScroll: true });
}
