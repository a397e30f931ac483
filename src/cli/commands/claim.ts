import type { Command } from "../command.js";
import { usageError } from "../command.js";
import { written } from "../render/record.js";

export const claimCommands: Command[] = [
  {
    usage: "claim <title>",
    summary: "say that work is done, with evidence, or that it is blocked",
    details:
      "Takes a snapshot of the work tree, runs the evidence from the top of the repository, and stores the claim only if " +
      "it passes. Claim before you commit: the commit-msg hook then links the two.",
    options: [
      ["--check <name>", "evidence: a check from the policy (repeatable)", "many"],
      ["--run <command>", "evidence: a command of your choice; weaker, and earns no trust (repeatable)", "many"],
      ["--artifact <file>", "attach a file by digest, for work that is not code (repeatable)", "many"],
      ["--closes <request[:item]>", "the request, or checklist item, that this closes (repeatable)", "many"],
      ["--uncertain <text>", "what you are not sure of"],
      ["--no-run", "leave the running to the verifier"],
      ["--staged", "claim the index, and run the evidence in a clean checkout of it"],
      ["--reproduces", "the change's tests fail on the old code; the verifier checks that too"],
      ["--blocked <reason>", "the work is not done, and this is why"],
    ],
    examples: [
      'claim "Fix the refresh race" --check test',
      'claim "Fix the refresh race" --blocked "no staging credentials"',
    ],
    interruptible: true,
    async run({ session, args: [title = ""], options }) {
      const { claim } = await import("../../verbs/claim.js");
      return written(await claim(session, { ...options, title }));
    },
  },
  {
    usage: "withdraw <id>",
    summary: "take a claim or an alias back",
    details: "Only its claimant or a reviewer can. A failure that was already recorded still counts.",
    options: [["--why <text>", "the reason (required)"]],
    examples: ['withdraw 3f2a91 --why "it covers only the first login"'],
    async run({ session, args: [id = ""], options: { why } }) {
      if (!why) throw usageError("withdraw needs a reason", 'withdraw ID --why "<reason>"');
      const { withdraw } = await import("../../verbs/withdraw.js");
      return written(await withdraw(session, { id, why }));
    },
  },
];
