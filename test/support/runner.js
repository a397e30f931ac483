// A project with real tests, and agents that are shell scripts, chosen by the title of their request.
import { existsSync, readdirSync } from "node:fs";
import { vi } from "vitest";
import { request } from "../../src/verbs/request.ts";
import { project } from "./proof.js";

/** `add NAME` writes a module and its test, and `pause` waits for the file `go`. Each prompt is kept as prompts/TITLE.ATTEMPT.
 * A judge's script is TITLE.ROLE, and its prompts are TITLE.ROLE.TURN. */
const AGENT = `#!/bin/sh
home=$(dirname "$0")
prompt=$(cat)
title=$(printf '%s\\n' "$prompt" | sed -n 's/^title: "\\(.*\\)"$/\\1/p')
turn=$LOOP_ATTEMPT
if [ -n "$LOOP_ANSWER" ]; then title=$title.$LOOP_ROLE; turn=$(($(ls "$home/prompts" | grep -c "^$title[.]") + 1)); fi
printf '%s\\n' "$prompt" > "$home/prompts/$title.$turn"
answer() { printf '%s' "$1" > "$LOOP_ANSWER"; }
code() { printf 'module.exports = (x) => {\\n  return %s;\\n};\\n' "$2" > "src/$1.js"; }
tests() { printf 'const it = require("../src/%s");\\ntest("%s", () => { %s });\\n' "$1" "$2" "$3" > "test/$1.js"; }
fix() { code half "x / 2"; echo 'test("halves ten", () => equal(half(10), 5));' >> test/half.js; }
add() { code "$1" "x + 1"; printf 'test("%s", () => equal(require("../src/%s")(1), 2));\\n' "$1" "$1" > "test/$1.js"; }
pause() { touch "$home/paused"; until [ -e "$home/go" ]; do sleep 0.1; done; }
. "$home/scripts/$title"
`;

export function night(policy = {}) {
  const { box, repo } = project(policy);
  repo.git("switch", "-q", "main");
  repo.git("branch", "-qD", "fix");
  const home = box.at("agent").write({ run: AGENT, "prompts/.keep": "" });
  const exec = home.path("run");
  return {
    box,
    repo,
    home,
    exec,
    async ask(title, script, options = {}) {
      home.write({ [`scripts/${title}`]: script });
      return (await repo.do(request, { title, ...options })).id;
    },
    /** The scripts of a request's judges. */
    judges(title, scripts) {
      for (const [role, script] of Object.entries(scripts)) home.write({ [`scripts/${title}.${role}`]: script });
    },
    /** The result, with what landed and what waits by title. */
    run(...args) {
      const { status, stdout, stderr } = repo.loop("run", "--exec", exec, "--json", ...args);
      const result = JSON.parse(stdout);
      const byTitle = (list = []) => Object.fromEntries(list.map((each) => [each.title, each]));
      return { ...result, status, stderr, landed: byTitle(result.landed), waiting: byTitle(result.waiting) };
    },
    /** Until an agent has made this file in its home. */
    until: (name) => vi.waitUntil(() => existsSync(home.path(name)), { timeout: 120_000, interval: 100 }),
    prompt: (title, attempt) => home.read(`prompts/${title}.${attempt}`),
    started: () => readdirSync(home.path("prompts")).filter((name) => name !== ".keep"),
    workTrees() {
      const root = box.at("home").path(".local/state/git-loop/work");
      return existsSync(root) ? readdirSync(root).flatMap((name) => readdirSync(`${root}/${name}`)) : [];
    },
  };
}

/** An agent's script, from one for each of its turns. */
export const byAttempt = (...scripts) =>
  `case $turn in ${scripts.map((script, at) => `${at + 1})\n${script}\n;;`).join(" ")} esac`;
