// The decisions on a request: a button and a key for each, and a dialog for those that need words or a second look.

import type { Choice, Detail, Outcome } from "../../morning/model.js";
import { DECISIONS, type Decision } from "../../rules/run/decisions.js";
import { shortId } from "../../text/plain.js";
import { type Problem, requestPath } from "../views/boot.js";
import { Notes, Text } from "../views/parts.js";
import { commentLines, forgetComments, useComments } from "./comments.js";
import { Dialog } from "./dialog.js";
import { tell } from "./notices.js";
import { post, refresh } from "./server.js";
import { store } from "./store.js";

/** The decisions that the server is at, by short id. A landing runs the checks, so the person may move on meanwhile. */
export const pending = store<Record<string, Decision>>({});

export const needsADialog = (decision: Decision): boolean =>
  Boolean(DECISIONS[decision].asks ?? DECISIONS[decision].warns);

/** Resolves once the page shows what came of it. */
export async function decide(
  { id, title, seen }: Detail,
  { decision, text }: Omit<Choice, "seen">,
): Promise<{ isDone: boolean; problem?: Problem }> {
  pending.set({ ...pending.value, [shortId(id)]: decision });
  const { value, problem } = await post<Outcome>(requestPath(id), { decision, seen, text });
  if (problem?.code !== "lost") await refresh();
  const { [shortId(id)]: _, ...others } = pending.value;
  pending.set(others);
  if (value) tell({ tone: value.isDone ? "good" : "bad", message: value.message, detail: title });
  return { isDone: value?.isDone ?? false, problem };
}

interface Props {
  /** As it stood when the dialog opened. */
  detail: Detail;
  decision: Decision;
  onDone(): void;
  onClose(): void;
}

export function DecisionDialog({ detail, decision, onDone, onClose }: Props) {
  const { label, asks, warns } = DECISIONS[decision];
  const all = commentLines(useComments(detail.id));
  const comments = asks ? all : [];
  const takesOff = detail.group === "landed" && detail.dependents.length > 0;
  const send = async ({ text = "" }: Record<string, string>) => {
    const { isDone, problem } = await decide(detail, {
      decision,
      text: [text.trim(), ...comments].filter(Boolean).join("\n"),
    });
    if (isDone && asks) forgetComments(detail.id);
    if (isDone) onDone();
    return problem;
  };
  return (
    <Dialog title={label} action={{ label, send }} onClose={onClose}>
      <p>
        <b>
          <Text>{detail.title}</Text>
        </b>
      </p>
      {decision === "answer" && detail.reason && (
        <p class="callout warn">
          <Text>{detail.reason}</Text>
        </p>
      )}
      {warns && <p>{warns}</p>}
      {takesOff && (
        <p class="callout warn">
          These come off with it: <Text>{detail.dependents.join(", ")}</Text>
        </p>
      )}
      {asks ? (
        <label>
          {asks}
          <textarea name="text" rows={4} dir="auto" required={comments.length === 0} />
        </label>
      ) : (
        <label>
          Why? (optional)
          <input name="text" dir="auto" autocomplete="off" />
        </label>
      )}
      {comments.length > 0 && (
        <div>
          With your comments:
          <Notes lines={comments} />
        </div>
      )}
    </Dialog>
  );
}
