// A request: its words, why it should or should not be believed, its exam, and each attempt.

import type { ComponentChildren } from "preact";
import type { Detail, Exam, Step } from "../../morning/model.js";
import { PROOF_MEANINGS } from "../../rules/claims/grades.js";
import { costText } from "../../rules/requests/budget.js";
import { ROW_LABELS } from "../../rules/requests/checklist.js";
import { DECISIONS } from "../../rules/run/decisions.js";
import { plural, shortId } from "../../text/plain.js";
import { FindingView, Tests } from "./findings.js";
import { Badge, Command, Empty, Field, LinkTo, StatusBadge, Table, Text, Time, type Tone, toneOf } from "./parts.js";
import { Badges, Spending, toneOfStanding } from "./standing.js";

export const Head = ({ detail }: { detail: Detail }) => (
  <header class="request-head">
    <div class="headline">
      <h1 tabIndex={-1}>
        <Text>{detail.title}</Text>
      </h1>
      <Badges standing={detail} />
    </div>
    <p class="note meta">
      <span>
        <code>{shortId(detail.id)}</code>
      </span>
      <span>
        from <Text>{detail.from}</Text>
      </span>
      {detail.expect && detail.expect !== "change" && <span>{detail.expect}</span>}
      <Spending standing={detail} />
    </p>
  </header>
);

/** What a person would type, where the page cannot do it for them. */
export const Commands = ({ detail: { id, decisions } }: { detail: Detail }) =>
  decisions.length > 0 ? (
    <dl class="card fields" aria-label="To decide">
      {decisions.map((decision) => (
        <Field label={DECISIONS[decision].label}>
          <Command>{`git loop ${DECISIONS[decision].command(shortId(id))}`}</Command>
        </Field>
      ))}
    </dl>
  ) : null;

const REVIEWS: Record<NonNullable<Detail["review"]>["result"], [words: string, tone: Tone]> = {
  pass: ["passed", "good"],
  fail: ["failed", "bad"],
  ask: ["left to a person", "warn"],
  error: ["not answered", "warn"],
};

export function Evidence({ detail }: { detail: Detail }) {
  const { description, reason, group, proof, exam, noExam, review, checked, findings, after, dependents, rows } =
    detail;
  const isOnlyReviewed = proof === "untested" && review?.result === "pass";
  const isBroken = findings.some(({ isGrave }) => isGrave);
  const fields = [
    description && (
      <Field label="Request">
        <div class="words">
          <Text>{description}</Text>
        </div>
      </Field>
    ),
    after.length > 0 && (
      <Field label="After">
        {after.map(({ id, title }) => (
          <div>
            <LinkTo view="request" item={id}>
              <Text>{title}</Text>
            </LinkTo>
          </div>
        ))}
      </Field>
    ),
    proof && (
      <Field label="Proof">
        <Badge tone={isBroken ? "quiet" : toneOf(proof)}>{proof}</Badge> {PROOF_MEANINGS[proof]}
      </Field>
    ),
    exam && (
      <Field label="Exam">
        {plural(exam.tests, "test")} by <Text>{exam.by}</Text>, who never saw the work
        {exam.struck.length > 0 && (
          <div>
            <Badge tone="warn">{`${exam.struck.length} struck`}</Badge> <Text>{exam.struck.join(", ")}</Text>
          </div>
        )}
        {exam.heldOut && exam.heldOut.failing.length > 0 && (
          <>
            <Badge tone="bad">{`${exam.heldOut.failing.length} failing`}</Badge>
            <Tests tests={exam.heldOut.failing} />
          </>
        )}
      </Field>
    ),
    noExam && (
      <Field label="Exam">
        None from <Text>{noExam.by}</Text>: <Text>{noExam.why}</Text>
      </Field>
    ),
    review && (
      <Field label="Review">
        <Badge tone={isOnlyReviewed ? "warn" : REVIEWS[review.result][1]}>
          {isOnlyReviewed ? "reviewed, not tested" : REVIEWS[review.result][0]}
        </Badge>{" "}
        by <Text>{review.by}</Text>
        {review.why && !reason?.includes(review.why) && <Text>{`: ${review.why}`}</Text>}
      </Field>
    ),
    checked.includes("passed in review") && <Field label="Review">Passed in review</Field>,
    checked.includes("not checked against the request") && (
      <Field label="Review">
        <Badge tone="warn">not checked against the request</Badge> no exam and no reviewer
      </Field>
    ),
    findings.length > 0 && (
      <Field label="Found">
        {findings.map((finding) => (
          <FindingView finding={finding} />
        ))}
      </Field>
    ),
    dependents.length > 0 && (
      <Field label="Needed by">
        <Text>{dependents.join("\n")}</Text>
      </Field>
    ),
  ].filter(Boolean);
  return (
    <>
      {reason && (
        <p class={`callout ${toneOfStanding(detail)}`}>
          <Text>{reason}</Text>
          {group === "waiting" && detail.hint !== detail.command && (
            <span class="note">
              <Text>{detail.hint}</Text>
            </span>
          )}
        </p>
      )}
      {fields.length > 0 && (
        <dl class="card fields" aria-label="Evidence">
          {fields}
        </dl>
      )}
      {rows.length > 0 && (
        <div class="card">
          <Table
            headings={["State", "Item", "Evidence"]}
            rows={rows.map(({ state, proof, name, evidence, claim }) => [
              <span class="badges">
                {/* A row that reads UNCHECKED has no evidence at all, unlike a claim that the audit let through. */}
                <Badge tone={state === "unchecked" ? "quiet" : toneOf(state)}>{ROW_LABELS[state]}</Badge>
                {proof && <StatusBadge status={proof} />}
              </span>,
              <Text>{name}</Text>,
              <span class="note">
                <Text>{evidence}</Text> {claim && <LinkTo view="claims" item={claim} />}
              </span>,
            ])}
          />
        </div>
      )}
    </>
  );
}

export const ExamView = ({ exam }: { exam: Exam }) => (
  <>
    {exam.interface && (
      <section class="card file">
        <h3>What its agent was told of the exam</h3>
        <pre>
          <Text>{exam.interface}</Text>
        </pre>
      </section>
    )}
    {exam.heldOut?.files.map(({ path, text }) => (
      <section class="card file">
        <h3>
          <Text>{path}</Text>
        </h3>
        <pre>
          <Text>{text.replaceAll("\t", "    ")}</Text>
        </pre>
      </section>
    ))}
    {!exam.heldOut && (
      <Empty>
        The exam's files are kept from agents. They are shown by a person's own <code>git loop web</code>, on the
        machine of the run.
      </Empty>
    )}
  </>
);

export function History({ steps, outputOf }: { steps: Step[]; outputOf?(digest: string): ComponentChildren }) {
  const attempts = [...new Set(steps.map(({ attempt }) => attempt))];
  if (steps.length === 0) return <Empty>Nobody has begun on it.</Empty>;
  return (
    <>
      {attempts.map((attempt) => (
        <section key={attempt} class="card file">
          <h3>{attempt === 0 ? "Before the work" : `Attempt ${attempt}`}</h3>
          <ol class="steps">
            {steps
              .filter((step) => step.attempt === attempt)
              .map(({ id, at, words, tone, text, cost, output, failure }) => (
                <li key={id} class={tone}>
                  <p>
                    <b>
                      <Text>{words}</Text>
                    </b>{" "}
                    <span class="note">
                      <Time at={at} />
                      {cost ? `, cost ${costText(cost)}` : ""}
                    </span>
                  </p>
                  {text && (
                    <p>
                      <Text>{text}</Text>
                    </p>
                  )}
                  {failure && failure.tests.length > 0 && <Tests tests={failure.tests} />}
                  {output && outputOf?.(output)}
                </li>
              ))}
          </ol>
        </section>
      ))}
    </>
  );
}
