// Fills in examiner.md and reviewer.md.

import { EXAMINER_PROMPT, REVIEWER_PROMPT } from "../../generated/prompts.js";
import { PROOF_MEANINGS, placesText } from "../../rules/claims/grades.js";
import { fenced, quote, verbatim } from "../../rules/context/quote.js";
import type { Gate } from "../../rules/gate/gate.js";
import type { Request } from "../../rules/requests/family.js";
import type { World } from "../../rules/world.js";
import { plain, plural, shortId } from "../../text/plain.js";
import { requestSections, section } from "../assignment/prompt.js";
import { ANSWER_FILE, JUDGES_FOLDER } from "./judge.js";

export const PATCH_FILE = "change.diff";
const MOST_DIFF_CHARS = 120_000;
const MOST_EXAM_CHARS = 40_000;

/** In one pass, so that nothing which is filled in is read for blanks. */
const fill = (template: string, blanks: Record<string, string | string[]>): string =>
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => [blanks[name] ?? []].flat().join("\n"));

const common = (world: World, request: Request, objection: string | undefined) => ({
  id: shortId(request.id),
  request: requestSections(world, request, { allRows: true }),
  answer: ANSWER_FILE,
  again: section(
    "Your last try did not count, and this is the only other",
    objection ? [fenced(objection, 12_000)] : [],
  ),
});

export const examinerPrompt = (world: World, request: Request, objection?: string): string =>
  fill(EXAMINER_PROMPT, {
    ...common(world, request, objection),
    checks: [...world.policy.checks.values()].map(({ run }) => `- ${plain(run)}`),
  });

export interface Dossier {
  gate: Pick<Gate, "flags" | "unnoticed" | "proof">;
  checks: string[];
  diff: string;
  exam?: {
    tests: number;
    failing: { name: string; message?: string }[];
    /** The files of the failing tests. */
    files: [path: string, text: string][];
    output?: string;
  };
}

export function reviewerPrompt(
  world: World,
  request: Request,
  { gate, checks, diff, exam }: Dossier,
  objection?: string,
): string {
  const patch = `${JUDGES_FOLDER}/${PATCH_FILE}`;
  const isCut = diff.length > MOST_DIFF_CHARS;
  return fill(REVIEWER_PROMPT, {
    ...common(world, request, objection),
    patch,
    evidence: [
      ...checks.map((run) => `- This passes with the change: ${plain(run)}`),
      ...(gate.proof ? [`- Its grade is ${gate.proof}: ${PROOF_MEANINGS[gate.proof]}.`] : []),
      ...gate.flags.map(
        ({ message, names = [] }) => `- Flagged: ${quote([message, ...names.slice(0, 10)].join("; "), 1000)}`,
      ),
      ...(gate.unnoticed.length > 0 ? [`- No test notices ${quote(placesText(gate.unnoticed), 1000)}`] : []),
    ],
    exam: section("The exam", examLines(exam)),
    diff: [fenced(diff, MOST_DIFF_CHARS), ...(isCut ? [`It is cut short here. Read the rest in ${patch}.`] : [])],
  });
}

function examLines(exam: Dossier["exam"]): string[] {
  if (!exam) return ["There is none, so you alone check this change against its request."];
  const { tests, failing, files, output } = exam;
  const what = `An examiner wrote ${plural(tests, "test")} from the request alone, which the other agent has not seen.`;
  if (failing.length === 0) return [`${what} All pass. They may have missed something.`];
  return [
    `${what} These fail on the change:`,
    ...failing
      .slice(0, 50)
      .map(({ name, message }) => `-${verbatim(name, 400)}${message ? `, with${verbatim(message, 1000)}` : ""}`),
    ...(output ? ["What the check printed:", fenced(output, 12_000)] : []),
    ...files.flatMap(([path, text]) => [
      `The exam's file ${quote(path, 300)}:`,
      fenced(text, Math.floor(MOST_EXAM_CHARS / files.length)),
    ]),
  ];
}
