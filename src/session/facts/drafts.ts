// Drafted observations, held to the same rules as `set`, `correct` and `alias`.
import type { AnyRecord, Draft } from "../../records/record.js";
import { requireJoinable } from "../../rules/facts/names.js";
import { resolveId } from "../../rules/ids.js";
import { layered } from "../../rules/layered.js";
import type { World } from "../../rules/world.js";
import { requireOwnKey, type Writer } from "../actor.js";
import type { Session } from "../session.js";
import { stamper } from "../write.js";
import { observerFor } from "./observer.js";

type Item = AnyRecord | Draft;

const isDrafted = (item: Item): item is Draft<"observation"> => !("id" in item) && item.type === "observation";

/** Runs a step for the item at an index, so that the caller can say where a refusal comes from. */
type Locate = <T>(index: number, step: () => T) => T;

/** Makes a function that turns the drafted observations among `items` into records, and passes on the rest. */
export async function draftObserver(session: Session, all: readonly Item[], locate: Locate) {
  const entities = all.filter(isDrafted).map(({ body }) => body.entity);
  const observer = entities.length > 0 ? await observerFor(session, entities) : undefined;
  return (world: World, writer: Writer, items: readonly Item[]): readonly Item[] => {
    if (!observer) return items;
    requireOwnKey(world.policy, writer);
    const stamp = stamper(session, writer, world.now);
    // Aliases and whole records come first wherever they stand, so that each value replaces all that it should.
    const joined = items.map((item, index) => {
      if (!isDrafted(item) || item.body.alias === undefined) return item;
      const { entity, alias } = item.body;
      return locate(index, () => {
        requireJoinable(entity, alias);
        return stamp(item);
      });
    });
    const records = layered(
      world.records,
      joined.filter((item) => "id" in item),
    );
    const observe = observer({ ...world, records }, writer);
    return joined.map((item, index) => {
      if (!isDrafted(item)) return item;
      const { body, about } = item;
      return locate(index, () =>
        observe({ ...body, because: body.because && resolveId(records, body.because) }, about),
      );
    });
  };
}
