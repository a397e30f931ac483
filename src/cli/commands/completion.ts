import { LoopError } from "../../errors.js";
import { read } from "../../session/read.js";
import { COMMON_OPTIONS, type Command, usageError } from "../command.js";

/** It takes the list of commands, of which it is one. */
export const completionCommand = (commands: () => Command[]): Command => ({
  usage: "completion <shell> [words...]",
  summary: "print the script that completes git loop's commands, options and ids",
  details:
    "Load the script from your shell's start-up file, beside git's own completion. It calls this command again with " +
    "the words typed so far, to get what can follow them.\n\n" +
    "  bash  in ~/.bashrc: source <(git loop completion bash)\n" +
    "  zsh   in ~/.zshrc, after compinit: source <(git loop completion zsh)",
  examples: [
    "completion bash > ~/.local/share/bash-completion/completions/git-loop",
    "completion zsh > ~/.zfunc/_git-loop",
  ],
  async run(call) {
    const [shell, ...words] = call.args;
    if (shell !== "bash" && shell !== "zsh")
      throw usageError(`there is no completion for "${shell}"`, "completion bash|zsh");
    if (words.length === 0) {
      const script = (await import("../completion/scripts.js")).SCRIPTS[shell];
      return { json: { script }, text: () => [script] };
    }
    const { candidatesFor } = await import("../completion/candidates.js");
    const grammar = { commands: commands(), common: COMMON_OPTIONS };
    const found = await candidatesFor(grammar, words, async () => read(call.session)).catch((error) => {
      // Outside a repository there are no ids to offer, and a key press is no time for an error.
      if (error instanceof LoopError) return [];
      throw error;
    });
    return {
      json: found.map(([word, description]) => ({ word, description })),
      text: () => found.map((candidate) => candidate.filter(Boolean).join("\t")),
    };
  },
});
