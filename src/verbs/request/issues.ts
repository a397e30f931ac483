// `request --issues` and `run --issues`: makes the requests follow the open issues that have a label.

import { type ForgeOptions, type Login, logIn } from "../../forges/login.js";
import type { Issue } from "../../forges/shared/project.js";
import { codeRemote } from "../../git/remote.js";
import { type Draft, digestOf } from "../../records/record.js";
import { expectInLabels, expectInTitle } from "../../rules/claims/expect.js";
import { groupBy } from "../../rules/memo.js";
import { priorityIn } from "../../rules/plans/fields.js";
import { OPEN, oneLine, paragraphs, type Task } from "../../rules/plans/task.js";
import { type Act, whyNotVouched } from "../../rules/pulls/issues.js";
import type { Account } from "../../rules/pulls/news.js";
import type { Request } from "../../rules/requests/family.js";
import { requestState } from "../../rules/requests/state.js";
import { hasLanded, hasOpenPull, runStateOf } from "../../rules/run/state.js";
import type { World } from "../../rules/world.js";
import { loadPolicy, read } from "../../session/read.js";
import type { Session } from "../../session/session.js";
import { write } from "../../session/write.js";
import { clip, fold } from "../../text/plain.js";
import { redact } from "../../text/secrets.js";
import type { Output } from "../define/verb.js";
import { usageError } from "../define/verb.js";
import type { Wanted } from "./body.js";
import { followPlan } from "./from.js";

/** Within the limit of a description, with room for the issue's address. */
const MOST_CHARACTERS = 59_000;

const DOUBTS = {
  unlabelled: "nobody with write access wrote or labelled it",
  edited:
    "it has changed since a writer labelled it, and no writer is known to have done that; if it is right, label it again",
  confidential: "it is confidential, and a request and its pull request are not",
};

export function requireLabel(label: string): void {
  if (!label.trim() || label.includes(",")) throw usageError("--issues takes one label", "request --issues agent");
}

export async function requestsFromIssues(
  session: Session,
  label: string,
  options: Wanted & ForgeOptions,
): Promise<Output | undefined> {
  requireLabel(label);
  const policy = await loadPolicy(session);
  const remote = codeRemote(session.repo, policy);
  const login = await logIn(session, policy, remote, options);
  const { url } = await login.project.examine({ pulls: false, issues: false });
  return new IssueImport(session, { ...login, url }, label, options).follow();
}

export class IssueImport {
  /** By what an issue said, and when: why it does not count, if it does not. */
  private readonly doubts = new Map<string, string | undefined>();
  private listed: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly login: Login & { url: string },
    private readonly label: string,
    private readonly options: Partial<Wanted> = {},
  ) {}

  /** Undefined if the issues are as they were the last time. */
  async follow(): Promise<Output | undefined> {
    const { session, login, label } = this;
    const issues = (await login.project.issues(label)).sort((a, b) => a.number - b.number);
    const listed = digestOf(
      issues.map(({ number, title, body, labels, updatedAt }) => [number, title, body, labels, updatedAt]),
    );
    if (listed === this.listed) return undefined;
    const known = requestsByIssue(await read(session));
    const tasks: Task[] = [];
    for (const issue of issues) {
      const task = this.taskOf(issue);
      const [request] = known.get(issue.url) ?? [];
      const why = request && saysTheSame(request, task) ? undefined : await this.doubtOf(issue);
      tasks.push(why ? { ...task, title: `#${issue.number}`, standing: { is: "unclear", why } } : task);
    }
    const file = digestOf([fold(login.url), fold(label)]);
    const found = {
      plan: { tasks, skipped: [] },
      name: `the issues labelled ${label}`,
      file,
      isTracked: true,
      isWhole: true,
    };
    const output = await followPlan(session, found, { title: "", ...this.options, work: true });
    await this.passOnEdits(tasks);
    this.listed = listed;
    return output;
  }

  private taskOf({ number, url, title, body, labels }: Issue): Task {
    // One issue that quotes a credential must not keep the others out.
    const masked = (text: string) => redact(text, { ...this.session.env, LOOP_TOKEN: this.login.api.token });
    // A page shows nothing of an HTML comment, so the writer who labelled the issue never saw one.
    const shown = body
      .replace(/\r\n?/g, "\n")
      .replace(/(^|\n)(```|~~~)[\s\S]*?\n\2|`[^`\n]+`|<!--[\s\S]*?(-->|$)/g, (part) =>
        part.startsWith("<!--") ? "" : part,
      );
    return {
      title: oneLine(masked(title)) || `Issue ${number}`,
      description: paragraphs(clip(masked(shown).trim(), MOST_CHARACTERS), url),
      items: [],
      ...priorityIn(undefined, labels),
      expect: expectInTitle(title) ?? expectInLabels(labels),
      standing: OPEN,
      source: digestOf(number),
      knownBy: "id",
      issue: { number, url },
      keys: [],
      after: [],
    };
  }

  private async doubtOf(issue: Issue): Promise<string | undefined> {
    const { project, isWriter } = this.login;
    if (issue.isConfidential) return DOUBTS.confidential;
    if (await isWriter(issue.author)) return undefined;
    const key = digestOf([issue.number, issue.title, issue.body, issue.updatedAt]);
    if (this.doubts.has(key)) return this.doubts.get(key);
    const judged = async (act: Act<Account> | undefined) =>
      act && { at: act.at, by: act.by && (await isWriter(act.by)) };
    const { labelled, title, body } = await project.history(issue, this.label);
    const why = whyNotVouched({
      labelled: await judged(labelled),
      title: await judged(title),
      body: await judged(body),
    });
    this.doubts.set(key, why && DOUBTS[why]);
    return why && DOUBTS[why];
  }

  /** A request on which work has begun cannot be replaced, so its agent is told the issue's new words. */
  private async passOnEdits(tasks: Task[]): Promise<void> {
    await write<"event">(this.session, (world) => {
      const known = requestsByIssue(world);
      return tasks.flatMap((task): Draft<"event">[] => {
        const request = known.get(task.issue?.url ?? "")?.find((each) => !requestState(world, each).cancel);
        if (!request || task.standing.is !== "open" || saysTheSame(request, task)) return [];
        const state = runStateOf(world, request);
        const ref = digestOf([task.title, task.description]);
        if (state.refs.includes(ref) || (hasLanded(state) && !hasOpenPull(state))) return [];
        const text = `The issue was edited, and now reads:\n\n${task.title}\n\n${task.description}`;
        return [{ type: "event", about: [request.id], body: { kind: "reply", text, refs: [ref] } }];
      });
    });
  }
}

/** Newest first. */
const requestsByIssue = ({ records }: World) =>
  groupBy([...records.newest({ type: "request" })] as Request[], ({ body }) => body.issue?.url);

const saysTheSame = ({ body, erased }: Request, { title, description }: Task): boolean =>
  Boolean(erased) || (body.title === title && body.description === description);
