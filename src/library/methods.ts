import { badInput, toLoopError } from "../errors.js";
import { isObject } from "../records/validate.js";
import { checkValue, type Given, offered, type Takes } from "../verbs/define/options.js";
import type { AnyVerb } from "../verbs/define/verb.js";

/** A method's arguments, as the one object that its verb takes. An optional argument before the options may be left out. */
export function givenTo({ name, takes, args = [], method = args }: AnyVerb, values: unknown[]): Given<Takes> {
  const early = method.findIndex((key, at) => isObject(values[at]) && takes[key]?.kind !== "fields");
  const keys = early < 0 ? method : method.slice(0, early);
  const given: Record<string, unknown> = { ...(values[keys.length] as object | undefined) };
  for (const [at, key] of keys.entries()) given[key] = values[at] ?? given[key];
  const options = new Map(offered(takes, "library"));
  const hint = `${name} takes ${[...options.keys()].join(", ") || "nothing"}`;
  for (const key of Object.keys(given)) {
    given[key] ??= undefined;
    if (!options.has(key) && given[key] !== undefined) throw badInput("usage", `${name} has no option "${key}"`, hint);
  }
  for (const [key, option] of options) checkValue(name, key, option, given[key], hint);
  return given as Given<Takes>;
}

/** Every failure is a `LoopError`, and a result is plain JSON that shares nothing with what later calls read. */
export async function answered(work: () => unknown): Promise<unknown> {
  try {
    return JSON.parse(JSON.stringify(await work()));
  } catch (error) {
    throw toLoopError(error);
  }
}
