// The library's types, worked out from the verbs' definitions.
import type * as verbs from "../generated/verbs.js";
import type { RecordType } from "../records/record.js";
import type { Shown } from "../rules/status/status.js";
import type { Face, Given, Takes } from "../verbs/define/options.js";
import type { Verb } from "../verbs/define/verb.js";

/** A record as stored, plus `id`, plus `status` for a claim or a request. */
export type LoopRecord<T extends RecordType = RecordType> = Shown<T>;

type Offered<T extends Takes> = {
  [K in keyof T as T[K] extends { on: readonly (infer F extends Face)[] }
    ? "library" extends F
      ? K
      : never
    : K]: T[K];
};

type Rest<G> = Partial<G> extends G ? [options?: G] : [options: G];

/** The keys in `Order` by position, and then the rest as one object. */
type Spread<G, Order> = Order extends readonly [infer K extends keyof G, ...infer Later]
  ? undefined extends G[K]
    ? [G[K], ...Spread<Omit<G, K>, Later>] | Rest<G>
    : [G[K], ...Spread<Omit<G, K>, Later>]
  : Rest<G>;

type Method<T extends Takes, Order, Result, Wrapped> = [Result] extends [never]
  ? never
  : (...args: Spread<Given<Offered<T>>, Order>) => Wrapped;

type InClone<V> =
  V extends Verb<infer T, infer _, infer Order, infer Ran, infer Seen, infer Item>
    ? Method<T, Order, Ran | Seen, Promise<Ran | Seen>> | Method<T, Order, Item, AsyncIterable<Item>>
    : never;

type Reading<V> =
  V extends Verb<infer T, infer _, infer Order, infer _Ran, infer Seen, infer _Item>
    ? Method<T, Order, Seen, Promise<Seen>>
    : never;

type Verbs = typeof verbs;

/** One clone. Each method is the command of that name, and resolves to what `--json` prints. */
export type Loop = { [N in keyof Verbs as [InClone<Verbs[N]>] extends [never] ? never : N]: InClone<Verbs[N]> };

/** The methods that need only the records. */
export type LoopReader = { [N in keyof Verbs as [Reading<Verbs[N]>] extends [never] ? never : N]: Reading<Verbs[N]> };
