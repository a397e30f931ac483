// A modal form. What was typed stays in it until it has been accepted.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "../views/boot.js";
import { Text } from "../views/parts.js";
import { submitOnEnter } from "./keys.js";
import { sentence } from "./notices.js";

interface Props {
  title: string;
  /** Without it there is only something to read. */
  action?: { label: string; send(fields: Record<string, string>): Promise<Problem | undefined> };
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, action, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isSending, setSending] = useState(false);
  const [problem, setProblem] = useState<Problem>();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  const submit = async (event: SubmitEvent) => {
    event.preventDefault();
    if (!action || isSending) return;
    setSending(true);
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Record<string, string>;
    const refusal = await action.send(fields);
    setSending(false);
    setProblem(refusal);
    if (!refusal) close();
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit} onKeyDown={submitOnEnter}>
        <h2>{title}</h2>
        {children}
        {problem && (
          <p class="callout bad" role="alert">
            <Text>{sentence(problem.message)}</Text>
            <span class="note">
              <Text>{problem.hint}</Text>
            </span>
          </p>
        )}
        <div class="buttons">
          {action && (
            <button type="submit" class="primary" aria-disabled={isSending}>
              {isSending ? "Working…" : action.label}
            </button>
          )}
          <button type="button" onClick={close}>
            Close <kbd>Esc</kbd>
          </button>
          {action && <span class="note">Ctrl-Enter sends it</span>}
        </div>
      </form>
    </dialog>
  );
}
