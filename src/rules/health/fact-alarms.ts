import { newestFirst } from "../../records/record.js";
import { clip, listOf, shellWord } from "../../text/plain.js";
import { entityIn } from "../facts/fact.js";
import { entitiesView } from "../facts/view.js";
import { after } from "../requests/budget.js";
import { type AlarmSource, thresholdsOf } from "./alarm.js";

const FACT = "fact:";

export const factAlarms: AlarmSource = {
  subjectsOf: (entry, records, isNew) =>
    entitiesView.types.includes(entry.type)
      ? entitiesView.subjectsOf(entry, records, isNew).map((name) => FACT + name)
      : [],
  candidates: ({ records, policy }) =>
    records.rows(entitiesView, policy, "contested").map(({ subject }) => FACT + subject),
  alarmsOf(basis, subject) {
    if (!subject.startsWith(FACT)) return [];
    const name = subject.slice(FACT.length);
    const { standing, decisions, spelled } = entityIn(basis, name);
    const contested = decisions.filter((decision) => decision.contested);
    // Each contest began with its latest write.
    const starts = contested.flatMap(
      ({ candidates }) => candidates.map(({ observation }) => observation).sort(newestFirst)[0] ?? [],
    );
    const start = starts.sort(newestFirst).at(-1);
    if (!start || standing.names.folded[0] !== name) return [];
    const fields = listOf(contested.map(({ field }) => clip(field, 40)));
    return [
      {
        breach: "contested",
        at: after(start.at, thresholdsOf(basis.policy).oldestContested),
        about: [start.id],
        message: `${clip(spelled[0], 80)} is contested: ${fields}`,
        hint: `git loop blame ${shellWord(spelled[0])}, then set the right value`,
      },
    ];
  },
};
