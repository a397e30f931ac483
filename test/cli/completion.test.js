import { expect, test } from "vitest";
import { loadVerbs } from "../../src/verbs/all.ts";
import { candidatesFor } from "../../src/verbs/completion/candidates.ts";
import { claimRecord, record, worldOf } from "../support/records.js";
import { sandbox } from "../support/sandbox.js";
import { GIT_COMPLETION } from "../support/shell.js";

const commands = await loadVerbs();
const claim = claimRecord({ title: "Tab\tand \u001b[2J escape" });
const people = ["builder", "$(touch ran)"].map((by) => record("identity", {}, { by }));

const candidates = (line) => candidatesFor(commands, line.split(" "), async () => worldOf([claim, ...people]));
const wordsFor = async (line) => (await candidates(line)).map(([word]) => word);

test("every command is offered", async () => {
  expect(await wordsFor("")).toEqual(commands.map(({ name }) => name));
});

test.for([
  ["--as lead withd", ["withdraw"]],
  ["claim Fix --check ", ["test"]],
  ["claim Fix --blocked --", []],
  ["claim -- --", []],
  ["log -n 5 --type=cl", ["claim"]],
  ["setup c", ["claude", "codex", "cursor"]],
  ["completion ", ["bash", "zsh"]],
  ["export --format ", ["records", "in-toto"]],
  ["show abc ", []],
  ["nonsense ", []],
])("%j completes to %j", async ([line, words]) => {
  expect(await wordsFor(line)).toEqual(words);
});

test("text from a record neither reaches the command line as code nor steers the terminal", async () => {
  expect(await wordsFor("log --actor ")).toEqual(["builder"]);
  expect(await candidates("show ")).toEqual([[claim.id.slice(0, 12), "Tab and \\u001b[2J escape"]]);
});

test.skipIf(!GIT_COMPLETION)("git's own completion for bash reaches ours, and is quiet outside a repository", () => {
  const script = `source ${GIT_COMPLETION}; source <(git loop completion bash)
    complete_words() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); COMPREPLY=(); __git_wrap__git_main; echo "[\${COMPREPLY[*]}]"; }
    complete_words git loop withd; complete_words git loop claim --unc; complete_words git loop show ""`;
  expect(sandbox().at("home").run("bash", ["-c", script])).toEqual({
    status: 0,
    stdout: "[withdraw ]\n[--uncertain ]\n[]\n",
    stderr: "",
  });
});
