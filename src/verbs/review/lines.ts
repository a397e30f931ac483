// A request's work, as the terminal shows it.

import { diffText } from "../../git/diff.js";
import { diffOf, WHOLE } from "../../morning/diff.js";
import { latestVerdicts } from "../../morning/findings.js";
import type { Detail, DiffFile, FailingTest } from "../../morning/model.js";
import { field, proofText } from "../../render/record.js";
import { bold, cyan, dim, green, indent, red, yellow } from "../../render/style.js";
import { resolveRecord } from "../../rules/ids.js";
import { DECISIONS } from "../../rules/run/decisions.js";
import { spendingText } from "../../rules/run/view.js";
import { isAgentsShell } from "../../session/harness.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { plain, plainLines, plural, shortId } from "../../text/plain.js";
import type { Output } from "../define/verb.js";

const testText = ({ name, message }: FailingTest): string => (message ? `${name}: ${message}` : name);

export function summaryLines(detail: Detail): string[] {
  const { id, title, label, description, reason, proof, checked, findings, exam, dependents } = detail;
  return [
    `${yellow(shortId(id))}  ${bold(plain(title))}  ${dim(`(${label}; ${spendingText(detail)})`)}`,
    ...(description ? field("request", description) : []),
    ...(reason ? field("why", reason) : []),
    ...(proof ? [`${"proof".padEnd(10)}${proofText(proof)}`] : []),
    ...checked
      .filter((line) => !findings.some(({ message }) => message === line))
      .flatMap((line) => field("checked", line)),
    ...(exam?.interface ? field("interface", exam.interface) : []),
    ...(exam?.heldOut?.failing ?? []).flatMap((test) => field("exam", `fails ${testText(test)}`)),
    ...findings.flatMap(({ message, tests, excerpt = [] }) =>
      field("found", [message, ...tests.map(testText), ...excerpt].join("\n")),
    ),
    ...dependents.flatMap((each) => field("needed by", each)),
  ];
}

const SIGNS = { added: ["+", green], removed: ["-", red], same: [" ", String], gap: ["", cyan] } as const;

function fileLines({ path, notes, added, removed, lines, cut }: DiffFile): string[] {
  return [
    "",
    `${bold(plain(path))}  ${dim(plain([...notes, `+${added} -${removed}`].join(", ")))}`,
    ...lines.flatMap(({ kind, text, probe, broken = [] }) => {
      const [sign, paint] = SIGNS[kind];
      return [
        paint(sign + text),
        ...(probe === "unnoticed" ? [yellow("^ no test notices a change to this line")] : []),
        ...broken.map((test) => yellow(`^ this old test broke: ${plain(test.message ?? test.name)}`)),
      ];
    }),
    ...(cut > 0 ? [dim(`and ${plural(cut, "more line")}`)] : []),
  ];
}

/** Empty unless the detail was made for a person. */
export const examLines = ({ exam }: Detail): string[] =>
  (exam?.heldOut?.files ?? []).flatMap(({ path, text }) => [
    "",
    `${bold(plain(path))}  ${dim("the exam, which its agent never sees")}`,
    ...indent(plainLines(text.trimEnd().replaceAll("\t", "    ")), " "),
  ]);

export async function diffLines(session: Session, { id, code }: Detail): Promise<string[]> {
  if (!code) return [];
  const world = await read(session);
  const { files, cut } = diffOf(
    session,
    code,
    latestVerdicts(world, resolveRecord(world.records, id, "request")),
    WHOLE,
  );
  return [...files.flatMap(fileLines), ...(cut > 0 ? ["", dim(`and ${plural(cut, "more file")}`)] : [])];
}

export async function workOutput(session: Session, detail: Detail): Promise<Output> {
  const { code, decisions } = detail;
  // An agent is not told how to pass what may be its own work.
  const next = isAgentsShell(session.env)
    ? []
    : decisions.map((each) => `  git loop ${DECISIONS[each].command(shortId(detail.id))}`);
  const lines = [
    ...summaryLines(detail),
    ...(await diffLines(session, detail)),
    ...examLines(detail),
    ...(next.length > 0 ? ["", "To decide:", ...next] : []),
  ];
  const diff = code ? diffText(session.repo, code.base, code.commit, []) : "";
  return { json: { ...detail, diff }, text: () => lines, page: true };
}
