import { LoopError } from "../errors.js";
import { read } from "../session/read.js";
import { candidatesFor } from "./completion/candidates.js";
import { SCRIPTS } from "./completion/scripts.js";
import { choice, text } from "./define/options.js";
import { verb } from "./define/verb.js";

const takes = {
  shell: choice("shell", ["bash", "zsh"], "bash or zsh", { required: true }),
  words: text("words", "the words typed so far", { many: true }),
};

export default verb({
  name: "completion",
  summary: "print the script that completes git loop's commands, options and ids",
  details:
    "Load the script from your shell's start-up file, beside git's own completion. It calls this command again " +
    "with the words typed so far, to get what can follow them.\n\n" +
    "  bash  in ~/.bashrc: source <(git loop completion bash)\n" +
    "  zsh   in ~/.zshrc, after compinit: source <(git loop completion zsh)",
  takes,
  args: ["shell", "words"],
  examples: [
    "completion bash > ~/.local/share/bash-completion/completions/git-loop",
    "completion zsh > ~/.zfunc/_git-loop",
  ],
  async command(call, { shell, words }) {
    if (!words) return { json: { script: SCRIPTS[shell] }, text: () => [SCRIPTS[shell]] };
    const found = await candidatesFor(await call.verbs(), words, async () => read(call.session)).catch((error) => {
      // Outside a repository there are no ids to offer, and a key press is no time for an error.
      if (error instanceof LoopError) return [];
      throw error;
    });
    return {
      json: found.map(([word, description]) => ({ word, description })),
      text: () => found.map((candidate) => candidate.filter(Boolean).join("\t")),
    };
  },
  mcp: false,
});
