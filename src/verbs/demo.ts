import { resolve } from "node:path";
import { bold, dim } from "../render/style.js";
import { plain, plainLines, shellWord } from "../text/plain.js";
import { text } from "./define/options.js";
import { verb } from "./define/verb.js";
import type { Played } from "./demo/play.js";

const takes = {
  dir: text("dir", "where to keep the repository"),
};

async function* narrate(steps: AsyncIterable<Played>, dir: string | undefined): AsyncIterable<string> {
  const scenes = new Set<string>();
  for await (const { scene, actor, command, output } of steps) {
    if (!scenes.has(scene)) yield* [...(scenes.size > 0 ? [""] : []), bold(`${scenes.add(scene).size}. ${scene}`), ""];
    yield `${dim(`${actor}$`)} ${command}`;
    if (output) yield* plainLines(output.trimEnd()).map((line) => `  ${line}`.trimEnd());
  }
  yield "";
  yield dir === undefined
    ? "See this night in a page: git loop demo shop && cd shop && git loop web\nStart in your own repository: git loop init"
    : `See this night in a page: cd ${plain(shellWord(dir))} && git loop web`;
}

export default verb({
  name: "demo",
  summary: "see it work, in a scratch repository",
  details:
    "Builds a repository, a remote and a second clone, and really runs each step: a night's work by a scripted agent, " +
    "a wrong fix that its exam catches, a completion refused and then proved, and two agents that disagree about a " +
    "fact. It needs no account. With a directory, the working clone is left there.",
  takes,
  args: ["dir"],
  examples: ["demo", "demo /tmp/shop"],
  interruptible: true,
  async command({ json, signal }, { dir: name }) {
    const dir = name === undefined ? undefined : resolve(name);
    const playing = (await import("./demo/play.js")).playDemo(dir, signal);
    const steps: Played[] = [];
    if (json) for await (const step of playing) steps.push(step);
    return { json: { dir: dir ?? null, steps }, text: () => narrate(playing, name) };
  },
  mcp: false,
});
