// Comments on lines. They are drafts in this tab until the work is sent back, and then part of the reply.

import { useLayoutEffect, useRef } from "preact/hooks";
import { store, useStore } from "./store.js";

/** By request, and then by place, such as "src/a.js:3". */
const drafts = store<Record<string, Record<string, string>>>({});

export const useComments = (request: string): Record<string, string> => useStore(drafts)[request] ?? {};

export function setComment(request: string, place: string, text: string | undefined): void {
  const { [place]: _, ...others } = drafts.value[request] ?? {};
  drafts.set({ ...drafts.value, [request]: text === undefined ? others : { ...drafts.value[request], [place]: text } });
}

export const forgetComments = (request: string): void => drafts.set({ ...drafts.value, [request]: {} });

export const commentLines = (comments: Record<string, string>): string[] =>
  Object.entries(comments).flatMap(([place, text]) => (text.trim() ? `${place}: ${text.trim()}` : []));

interface Props {
  request: string;
  place: string;
  text: string;
  onSend(): void;
}

export function CommentBox({ request, place, text, onSend }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!text) box.current?.focus();
  }, []);
  const leave = (next: string | undefined) => {
    box.current?.closest(".line-group")?.querySelector("button")?.focus();
    setComment(request, place, next);
  };
  return (
    <div class="remark comment">
      <textarea
        ref={box}
        rows={2}
        dir="auto"
        aria-label={`Your comment on ${place}`}
        placeholder="What should change here?"
        value={text}
        onInput={({ currentTarget }) => setComment(request, place, currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => {
          if (key === "Escape") leave(text.trim() ? text : undefined);
          if (key === "Enter" && (ctrlKey || metaKey)) onSend();
        }}
      />
      <div class="buttons">
        <button type="button" onClick={onSend}>
          Finish and send…
        </button>
        <button type="button" onClick={() => leave(undefined)}>
          Remove
        </button>
      </div>
    </div>
  );
}
