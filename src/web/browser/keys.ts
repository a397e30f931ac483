// Single keys, which work wherever nothing is being typed.

import { useLayoutEffect, useRef } from "preact/hooks";

export function useKeys(keys: Record<string, (() => void) | false | undefined>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    const hear = (event: KeyboardEvent) => {
      const { key, ctrlKey, metaKey, altKey, repeat, target } = event;
      const isTyping = (target as Element).closest("input, textarea, select") || document.querySelector("dialog[open]");
      const act = Object.hasOwn(latest.current, key) && latest.current[key];
      // A key that is held down may move, and must not decide one request after another.
      if (!act || ctrlKey || metaKey || altKey || isTyping || (repeat && !"jk".includes(key))) return;
      event.preventDefault();
      act();
    };
    addEventListener("keydown", hear);
    return () => removeEventListener("keydown", hear);
  }, []);
}

/** To the next or the previous of these elements. */
export function moveFocus(selector: string, by: 1 | -1, within: ParentNode = document): void {
  const all = [...within.querySelectorAll<HTMLElement>(selector)];
  const at = all.indexOf(document.activeElement as HTMLElement);
  all[at < 0 ? 0 : at + by]?.focus();
}

/** Ctrl-Enter sends a form from its text area. */
export function submitOnEnter(event: KeyboardEvent): void {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
    (event.target as HTMLTextAreaElement).form?.requestSubmit();
}
