import { z } from "zod";
import { cancel } from "../../verbs/cancel.js";
import { progress } from "../../verbs/progress.js";
import { reply } from "../../verbs/reply.js";
import { request } from "../../verbs/request.js";
import { release, take } from "../../verbs/take.js";
import { APPENDS, flag, text, texts, tool } from "../tool.js";

export const requestTools = [
  tool({
    name: "request",
    description:
      "Hand work to another actor, or ask a question. A reply closes a question. Work is closed only by claims that " +
      "pass their gates, one for each item; follow it with `gate` or `log`.",
    input: z.strictObject({
      title: text("What is wanted, in one line. Ending in a question mark makes it a question."),
      description: text("The details.").optional(),
      to: text("The addressee. Without one, anyone may take it.").optional(),
      item: texts("Rows of a checklist, each as NAME or NAME=CHECK."),
      check: text("The check that a closing claim must have, where an item names none.").optional(),
      partOf: text("The request whose items this one hands on.").optional(),
      after: texts("Requests that must be closed before this one can be taken."),
      blocking: flag("You cannot go on without it."),
      approval: flag("A person must approve it before it is taken."),
      due: text("A date, a time, or a duration such as 2h.").optional(),
    }),
    annotations: APPENDS,
    run: (options, { perform }) => perform((session) => request(session, options)),
  }),
  tool({
    name: "update_request",
    description:
      "Act on a request. `take` it before you work on it: one actor wins, and holds a lease. `progress` renews the " +
      "lease, `release` gives the request back, `reply` answers a question, and `cancel` ends a request that you sent. " +
      "None of these closes work: that takes `claim` with `closes`.",
    input: z.strictObject({
      id: text("The request's id, or a unique prefix."),
      action: z.enum(["take", "progress", "release", "reply", "cancel"]),
      text: text("The answer, the progress made, or the reason.").optional(),
      lease: text("For take and progress: a duration such as 2h.").optional(),
      cost: z.number().min(0).optional().describe("For progress and reply: what was spent since your last report."),
    }),
    annotations: APPENDS,
    run: ({ id, action, text, lease, cost }, { perform }) =>
      perform((session) =>
        ({
          take: () => take(session, { id, lease }),
          progress: () => progress(session, { id, text, lease, cost }),
          release: () => release(session, { id, why: text }),
          reply: () => reply(session, { id, text: text ?? "", cost }),
          cancel: () => cancel(session, { id, why: text }),
        })[action](),
      ),
  }),
];
