// Kiro's `tasks.md`: numbered tasks with subtasks, and at times a graph that sorts the subtasks into waves.

import { isObject } from "../../records/validate.js";
import type { ListedTask } from "./list.js";
import type { Outline } from "./outline.js";

export const isKiro = (tasks: ListedTask[]): boolean =>
  tasks.filter(({ words }) => /^\d+\.(\d+)? /.test(words)).length * 2 > tasks.length;

/** Waves may interleave two tasks, so a task follows only those whose last wave is before its first. */
export function inWaves(tasks: ListedTask[], outline: Outline): ListedTask[] {
  const waves = wavesIn(outline);
  const spans = tasks.map((task) => {
    const own = waves.flatMap((keys, at) => (task.keys.some((key) => keys.includes(key)) ? at : []));
    return { task, first: own[0] ?? Number.NaN, last: own.at(-1) ?? Number.NaN };
  });
  return spans.map(({ task, first }) => {
    const earlier = spans.filter((other) => other.last < first && other.task.standing.is === "open");
    const nearest = earlier.filter(({ last }) => !earlier.some((between) => last < between.first));
    return { ...task, follows: nearest.flatMap((other) => other.task.keys.slice(0, 1)) };
  });
}

function wavesIn({ sections }: Outline): string[][] {
  const graph = sections
    .flatMap(({ blocks }) => blocks.map(({ token }) => token))
    .find((token) => token.type === "code" && token.text.includes('"waves"'));
  try {
    const { waves } = JSON.parse(graph && "text" in graph ? graph.text : "{}");
    return [waves].flat().map((wave) => [isObject(wave) ? wave.tasks : wave].flat(2).map(String));
  } catch {
    // Then it is a sketch for people, and the tasks keep the order of the list.
    return [];
  }
}
