// A value that outlives the components that show it.

import { useLayoutEffect, useReducer } from "preact/hooks";

export interface Store<T> {
  value: T;
  set(value: T): void;
  listeners: Set<() => void>;
}

export function store<T>(value: T): Store<T> {
  const self: Store<T> = {
    value,
    listeners: new Set(),
    set(next) {
      if (next === self.value) return;
      self.value = next;
      for (const listener of self.listeners) listener();
    },
  };
  return self;
}

export function useStore<T>({ value, listeners }: Store<T>): T {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => listeners.delete(redraw);
  }, [listeners]);
  return value;
}
