// The judges' track records: how often an examiner's tests were struck, and how often a person overruled a reviewer.

import { treeKey } from "../../records/keys.js";
import { fold } from "../../text/plain.js";
import { isAuthentic, mayApprove, whyNotCounted } from "../actors.js";
import { countingBasis } from "../definitions.js";
import { groupBy } from "../memo.js";
import { about, getOf, type View, type World } from "../world.js";

export interface JudgeTrack {
  actor: string;
  role: "examiner" | "reviewer";
  /** The exams that it wrote, or the changes that it passed or failed. */
  judged: number;
  /** Of an examiner. */
  tests: number;
  struck: number;
  /** Of a reviewer. */
  overruled: number;
}

const NOTHING = { judged: 0, tests: 0, struck: 0, overruled: 0 };

/** Each request has one row, with what each judge of it adds. */
const judgesView: View<JudgeTrack[]> = {
  name: "judges",
  basis: countingBasis,
  types: ["event", "verdict"],
  subjectsOf(entry, records) {
    if (entry.type === "event")
      return ["examined", "reviewed"].includes(entry.body.run?.step ?? "") ? (entry.about ?? []) : [];
    if (entry.type !== "verdict" || entry.body.kind !== "review") return [];
    return records.find(treeKey(entry.body.tree ?? ""), "claim").flatMap((claim) => claim.about ?? []);
  },
  *candidates(records) {
    for (const { about = [], body } of records.newest({ type: "event" }))
      if (body.run?.step === "examined" || body.run?.step === "reviewed") yield* about;
  },
  rowsOf(id, records, policy) {
    const request = getOf(records, id, "request");
    const tracks: JudgeTrack[] = [];
    for (const event of about(records, id, "event").filter((each) => isAuthentic(policy, each) && !each.actor.inRun)) {
      const { exam, struck = [] } = event.body.run ?? {};
      if (exam?.id)
        tracks.push({ ...NOTHING, actor: event.actor.name, role: "examiner", judged: 1, tests: exam.tests ?? 0 });
      const latest = tracks.at(-1);
      if (latest) latest.struck += struck.length;
    }
    const claims = about(records, id, "claim");
    for (const tree of new Set(claims.flatMap(({ body }) => body.subject?.tree ?? []))) {
      const reviews = records
        .find(treeKey(tree), "verdict")
        .filter(
          (each) =>
            each.body.kind === "review" &&
            ["pass", "fail"].includes(each.body.result) &&
            !whyNotCounted(policy, each, claims),
        );
      const judged = reviews.findLast(
        (each) => each.body.judge === "reviewer" && claims.some((claim) => claim.id === each.about?.[0]),
      );
      const last = reviews.findLast(
        ({ actor, body }) => !body.reviewer && (body.approver || mayApprove(policy, actor)),
      );
      const overruled = Number(
        Boolean(judged && last && last.at > judged.at && last.body.result !== judged.body.result),
      );
      if (judged) tracks.push({ ...NOTHING, actor: judged.actor.name, role: "reviewer", judged: 1, overruled });
    }
    return request && tracks.length > 0 ? [{ tag: "judged", at: request.at, value: tracks }] : [];
  },
};

export function judgeTracks({ records, policy }: World, actor?: string): JudgeTrack[] {
  const all = records.rows(judgesView, policy, "judged").flatMap(({ value }) => value);
  const own = all.filter((track) => actor === undefined || fold(track.actor) === fold(actor));
  return [...groupBy(own, (track) => `${track.role} ${fold(track.actor)}`).values()].map((tracks) => {
    const sum = (field: keyof typeof NOTHING) => tracks.reduce((total, track) => total + track[field], 0);
    return {
      ...(tracks[0] as JudgeTrack),
      judged: sum("judged"),
      tests: sum("tests"),
      struck: sum("struck"),
      overruled: sum("overruled"),
    };
  });
}
