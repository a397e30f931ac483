// What a run writes on a pull request or an issue. Every string from a record goes through `quote`, and none starts a line.

import type { Place, Proof } from "../generated/types.js";
import { GRAVE_FLAGS } from "../rules/claims/classes.js";
import { MOST_UNNOTICED, PROOF_MEANINGS } from "../rules/claims/grades.js";
import type { Gate } from "../rules/gate/gate.js";
import { MARK } from "../rules/pulls/news.js";
import type { Request } from "../rules/requests/family.js";
import type { RunState } from "../rules/run/state.js";
import { listOf, plural, shortId } from "../text/plain.js";
import { capped, type Quote } from "./markdown.js";

export interface Evidence {
  request: Request;
  state: RunState;
  /** The commit that it speaks of. */
  head: string;
  proof: Proof | null;
  gate: Pick<Gate, "flags" | "unnoticed">;
  /** The names of the exam's tests. A draft has none, since its work may yet go back to the agent. */
  exam?: string[];
  /** The people who passed it. */
  reviewers: string[];
  issue?: number;
  /** The pull request that it is stacked on. */
  on?: string;
  linkTo(place: Place): string;
}

const MOST_LINES = 12;

export function evidenceText(evidence: Evidence, quote: Quote): string {
  const { request, state, head, proof, gate, issue, on } = evidence;
  const { title, description = "", items = [], issue: source } = request.body;
  const lines = description.split("\n").filter((line) => line.trim() && line !== source?.url);
  const asked = request.erased ? [] : [title, ...lines, ...items.map(({ name }) => `- ${name}`)];
  const quoted = asked.slice(0, MOST_LINES).map((line) => `> ${quote(line, 400)}`);
  const unnoticed = gate.unnoticed.map(
    (place) => `- [${quote(`${place.path}:${place.line}`)}](${evidence.linkTo(place)})`,
  );
  const broken = gate.flags
    .filter(({ kind }) => GRAVE_FLAGS.includes(kind))
    .map(
      ({ message, names = [] }) =>
        `- ${quote(message)}${names.length > 0 ? `: ${listOf(names.map((name) => quote(name, 120)))}` : ""}`,
    );
  const paragraphs = [
    quoted.length > 0 && ["**Asked:**", [...quoted, ...(asked.length > MOST_LINES ? ["> …"] : [])].join("\n>\n")],
    [`**Proof: ${proof ?? "none"}**${proof ? ` (${PROOF_MEANINGS[proof]})` : ""}, at \`${shortId(head)}\`.`],
    examLines(evidence, quote),
    [reviewLine(evidence, quote)],
    broken.length > 0 && ["**Old tests that break or are gone:**", ...capped(broken)],
    unnoticed.length > 0 && ["**Changed lines that no test notices:**", ...capped(unnoticed, MOST_UNNOTICED)],
    on !== undefined && [`Stacked on ${on}, which is to be merged first.`],
    issue !== undefined && [`Closes #${issue}`],
    [
      `<sub>git loop request \`${shortId(request.id)}\`, ${plural(state.attempts, "attempt")}. A comment from someone with write access starts another.</sub>`,
    ],
  ];
  return paragraphs.flatMap((each) => (each ? each.join("\n") : [])).join("\n\n");
}

function examLines({ request, state: { exam, struck }, exam: names, proof }: Evidence, quote: Quote): string[] {
  if (request.body.accept?.length) return ["**Exam:** the requester's own acceptance tests."];
  if (!exam?.id) return [`**Exam:** none${exam?.why ? `: ${quote(exam.why)}` : "."}`];
  const outcome = proof === "examined" ? "The change passes it" : "The change is **not** known to pass it";
  const strikes = struck.length > 0 ? `, less ${struck.length} that its reviewer struck` : "";
  return [
    `**Exam:** ${plural(exam.tests ?? 0, "test")} by ${quote(exam.by, 80)}, who never saw the change. ${outcome}${strikes}${names?.length ? ":" : "."}`,
    ...capped((names ?? []).map((name) => `- ${quote(name, 160)}`)),
  ];
}

const FINDINGS = { pass: "passed", fail: "**failed**", ask: "left to a person", error: "not answered" };

function reviewLine({ request, state: { review, exam }, reviewers }: Evidence, quote: Quote): string {
  const found = [
    ...(review
      ? [`${FINDINGS[review.result]} by ${quote(review.by, 80)}${review.why ? `: ${quote(review.why, 600)}` : ""}`]
      : []),
    ...reviewers.map((name) => `passed by ${quote(name, 80)}`),
  ];
  const isChecked = exam?.id || request.body.accept?.length;
  return `**Review:** ${found.join("; ") || (isChecked ? "none." : "none, so it is not checked against the request.")}`;
}

/** Why a request waits, and what a person can do. `isShown` says that the pull request has the work which waits. */
export function waitingText({ id }: Request, { setback }: RunState, isShown: boolean, quote: Quote): string {
  const why = quote(setback?.text ?? "", 2000);
  if (setback?.cause === "question")
    return `**A question, before work goes on:** ${why}\n\nA comment here from someone with write access answers it.`;
  const pass = `\`git loop review ${shortId(id)} --pass\``;
  const next =
    setback?.cause !== "review"
      ? "A comment here from someone with write access starts another attempt."
      : isShown
        ? `To let it through, approve it, or run ${pass}. To have it changed, comment.`
        : `That work is not pushed until a person passes it, in the runner's clone: ${pass}.`;
  return `**It needs a person:** ${why}\n\n${next}`;
}

/** `key` tells this comment from our others, so that it is posted once. */
export const markOf = (key: string): string => `${MARK} ${key} -->`;

/** A body with our part of that name replaced, added on top, or without `text`, taken out. What people wrote stays. */
export function withPart(body: string, name: string, text: string | undefined): string {
  const [start, end] = [markOf(name), markOf(`/${name}`)];
  const part = text === undefined ? [] : [start, "", text, "", end, ""];
  const lines = body.split(/\r?\n/);
  const [from, to] = [lines.indexOf(start), lines.indexOf(end)];
  if (from < 0 || to < from) return [...part, ...lines].join("\n").trim();
  return [...lines.slice(0, from), ...part, ...lines.slice(to + (lines[to + 1] === "" ? 2 : 1))].join("\n").trim();
}
