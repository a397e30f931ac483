// Decides what the examiner's turn comes to: an exam, a question, another turn, or work without an exam.

import type { RunStep } from "../../generated/types.js";
import { statedExpect } from "../../rules/claims/expect.js";
import { isSetback } from "../../rules/run/setback.js";
import type { RunState } from "../../rules/run/state.js";
import { clip } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import type { Assignment } from "../assignment/assignment.js";
import type { Outcome } from "../assignment/outcome.js";
import { judgesTree } from "../judges/judge.js";
import { ExamStore } from "../judges/store.js";
import { examFrom, type Objection } from "../judges/validate.js";

export async function checkExam(
  assignment: Assignment,
  { draft: drafted }: RunState,
  mayAskAgain: boolean,
): Promise<Outcome> {
  const { landing, request } = assignment;
  const store = new ExamStore(landing, request.id);
  const draft = store.read("draft");
  const { actor } = drafted ?? {};
  const done = async (outcome: Outcome): Promise<Outcome> => {
    await judgesTree(assignment, "examiner").remove();
    return { ...outcome, actor };
  };
  const examined = (exam: RunStep["exam"], text?: string) =>
    done({ step: { step: "examined", heard: drafted?.heard, exam }, text });
  const object = ({ reason, details }: Objection): Outcome | Promise<Outcome> => {
    if (!mayAskAgain) return examined({}, reason);
    store.write("objection", [reason, details].filter(Boolean).join("\n"));
    return { actor, setback: { cause: "no-answer", text: `its examiner is asked again: ${reason}` } };
  };

  if (!draft?.answer) return object({ reason: draft?.problem ?? "what it wrote is not on this machine" });
  const { question, untestable, expect, rows, interface: names } = draft.answer;
  if (question) return done({ setback: { cause: "question", text: question } });
  if (expect && expect !== "change" && !statedExpect(request))
    return examined({ expect }, `it takes the request for ${expect}`);
  if (untestable) return examined({ untestable: true }, untestable);

  const exam = await examFrom(store.landing, request, { ...draft, rows });
  if (isSetback(exam)) return { setback: exam };
  if ("reason" in exam) return object(exam);
  store.write("exam", exam);
  return examined({
    id: exam.id,
    tests: exam.tests.length,
    interface: names && clip(redact(names, landing.session.env), 8000),
  });
}
