// A request's work, for a person at a terminal. The exam's own files are never here, since an agent can run this.

import { diffText } from "../../git/diff.js";
import { diffOf } from "../../morning/diff.js";
import { latestVerdicts, probesIn } from "../../morning/findings.js";
import type { Detail, DiffFile, FailingTest } from "../../morning/model.js";
import { field, proofText } from "../../render/record.js";
import { bold, cyan, dim, green, red, yellow } from "../../render/style.js";
import { resolveRecord } from "../../rules/ids.js";
import type { Decision } from "../../rules/run/decisions.js";
import { spendingText } from "../../rules/run/view.js";
import { isAgentsShell } from "../../session/harness.js";
import { read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { plain, plural, shortId } from "../../text/plain.js";
import type { Output } from "../define/verb.js";

const LIMITS = { files: 1000, linesEach: 20_000, lines: 100_000 };

const testText = ({ name, message }: FailingTest): string => (message ? `${name}: ${message}` : name);

export function summaryLines(detail: Detail): string[] {
  const { id, title, label, description, reason, proof, checked, findings, exam, dependents } = detail;
  return [
    `${yellow(shortId(id))}  ${bold(plain(title))}  ${dim(`(${label}; ${spendingText(detail)})`)}`,
    ...(description ? field("request", description) : []),
    ...(reason ? field("why", reason) : []),
    ...(proof ? [`${"proof".padEnd(10)}${proofText(proof)}`] : []),
    ...checked.flatMap((line) => field("checked", line)),
    ...(exam?.interface ? field("interface", exam.interface) : []),
    ...findings.flatMap(({ message, tests, excerpt = [] }) => field("found", [message, ...tests.map(testText), ...excerpt].join("\n"))),
    ...dependents.flatMap((each) => field("needed by", each)),
  ];
}

const SIGNS = { added: ["+", green], removed: ["-", red], same: [" ", String], gap: ["", cyan] } as const;

function fileLines({ path, notes, added, removed, lines, cut }: DiffFile): string[] {
  return [
    "",
    `${bold(plain(path))}  ${dim(plain([...notes, `+${added} -${removed}`].join(", ")))}`,
    ...lines.flatMap(({ kind, tokens, probe, broken = [] }) => {
      const [sign, paint] = SIGNS[kind];
      return [
        paint(sign + tokens.map((token) => (typeof token === "string" ? token : token[1])).join("")),
        ...(probe === "unnoticed" ? [yellow("^ no test notices a change to this line")] : []),
        ...broken.map((test) => yellow(`^ this old test broke: ${plain(test.message ?? test.name)}`)),
      ];
    }),
    ...(cut > 0 ? [dim(`and ${plural(cut, "more line")}`)] : []),
  ];
}

export async function diffLines(session: Session, { id, code, findings }: Detail): Promise<string[]> {
  if (!code) return [];
  const world = await read(session);
  const probes = probesIn(latestVerdicts(world, resolveRecord(world.records, id, "request")));
  const { files, cut } = diffOf(session.repo, code, { findings, probes }, LIMITS);
  return [...files.flatMap(fileLines), ...(cut > 0 ? ["", dim(`and ${plural(cut, "more file")}`)] : [])];
}

const COMMANDS: Record<Decision, (id: string) => string> = {
  approve: (id) => `review ${id} --pass`,
  allow: (id) => `review ${id} --pass`,
  answer: (id) => `reply ${id} "<answer>"`,
  land: (id) => `land ${id}`,
  "send-back": (id) => `review ${id} --fail --why "<what is wrong>"`,
  reply: (id) => `reply ${id} "<text>"`,
  drop: (id) => `drop ${id}`,
  cancel: (id) => `cancel ${id}`,
};

export async function workOutput(session: Session, detail: Detail): Promise<Output> {
  const { code, decisions } = detail;
  // An agent is not told how to pass what may be its own work.
  const next = isAgentsShell(session.env) ? [] : decisions.map((each) => `  git loop ${COMMANDS[each](shortId(detail.id))}`);
  const lines = [...summaryLines(detail), ...(await diffLines(session, detail)), ...(next.length > 0 ? ["", "To decide:", ...next] : [])];
  const diff = code ? diffText(session.repo, code.base, code.commit, []) : "";
  return { json: { ...detail, diff }, text: () => lines, page: true };
}
