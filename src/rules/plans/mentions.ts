// How tasks in Markdown name themselves and each other: "T014", "2.3", "Task 4", "(depends on T012, T013)".

const PREFIXED = String.raw`(?:T|[A-Z]{2,8}-)\d+[a-z]?`;
const NUMBERED = String.raw`\d+(?:\.\d+)*[a-z]?`;
const WORD = "(?:(?:tasks?|steps?|story) *#?|#)";
const KEY = String.raw`(?:${WORD}? ?(?:${PREFIXED}|${NUMBERED}))\b`;
const KEYS = `${KEY}(?:(?:,? and |,? ?[,&+/] ?| ?[-–—] ?| through | to )${KEY})*`;

const OWN = new RegExp(
  String.raw`^[*_\[]*(?:${WORD} ?(${PREFIXED}|${NUMBERED})|(${PREFIXED})|(\d+(?:\.\d+)+|\d+(?=[.):])))\b[*_\].):]*\s*[-–—]?\s*`,
  "i",
);

export const keyIn = (title: string): string | undefined => OWN.exec(title)?.slice(1).find(Boolean);

export const withoutKey = (title: string): string => title.replace(OWN, "");

const DEPENDS = new RegExp(
  String.raw`(?<!(?:\bnot?|n't|\bnever|\d) )\b(depends? (?:up)?on|dependent on|depends|dependenc(?:y|ies)|blocked by|prerequisites?|(?<=(?:^|[(;,*–—-]) ?)(?:requires|needs|after))[*: ]+(${KEYS})(?=([^);\n]*))`,
  "gim",
);

/** The keys in a list of them. A range stands for those of the plan's `keys` that lie within it. */
function keysIn(list: string, keys: readonly string[]): string[] {
  const one = `(${PREFIXED}|${NUMBERED})`;
  const ranges = list.matchAll(new RegExp(`${one}(?:(?: ?[-–—] ?| through | to )${WORD}? ?${one})?`, "gi"));
  return [...ranges].flatMap(([, first = "", last]) => {
    const [from, to] = last ? [keys.indexOf(first), keys.indexOf(last)] : [-1, -1];
    return from >= 0 && to > from ? keys.slice(from, to + 1) : [first, last ?? []].flat();
  });
}

/** What a task's own text says that it depends on. */
export function dependenciesIn(text: string, keys: readonly string[]): string[] {
  const prose = text.replace(/^ *(```|~~~).*?^ *\1/gms, "").replace(/[_`[\]]/g, "");
  return [...prose.matchAll(DEPENDS)].flatMap(([, verb = "", list = "", rest = ""]) => {
    const isWeak = /^(requires|needs|after)$/i.test(verb);
    const named = keysIn(list, keys);
    // "After 3 retries" and "depends on 2 services" name no task.
    if (/^\d/.test(list) && (isWeak || !/^[\s.*]*($|\()/.test(rest))) return [];
    if (isWeak) return named.filter((key) => keys.includes(key));
    return [...named, ...keysIn(rest, keys).filter((key) => /^\D/.test(key) && keys.includes(key))];
  });
}

const STATEMENT = new RegExp(
  String.raw`(?<![\w.-])(${KEYS})\)?(?: \([^()]*\))?:? (?:(depends? on|requires?|after)|blocks?|before) (?:[a-z ]{1,40}\()?(${KEYS})`,
  "gi",
);

/** What a section on dependencies says: "T008 blocks T009", "Tests (T004-T007) before models (T008)". */
export function orderStatedIn(text: string, keys: readonly string[]): { later: string; earlier: string }[] {
  return [...text.replace(/[*_`]/g, "").matchAll(STATEMENT)].flatMap(([, left = "", depends, right = ""]) => {
    // "Phase 2 depends on 1" is not about tasks.
    if (/^\d/.test(left)) return [];
    const [later = [], earlier = []] = (depends ? [left, right] : [right, left]).map((list) =>
      keysIn(list, keys).filter((key) => keys.includes(key)),
    );
    return later.flatMap((each) => earlier.map((first) => ({ later: each, earlier: first })));
  });
}
