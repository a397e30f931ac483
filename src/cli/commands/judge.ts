import { gate } from "../../verbs/gate.js";
import type { Command } from "../command.js";
import { gateLines } from "../render/gate.js";
import { reviewCommand } from "./review.js";
import { attestCommand, verifyCommand } from "./verify.js";

export const judgeCommands: Command[] = [
  verifyCommand,
  attestCommand,
  reviewCommand,
  {
    usage: "gate [id]",
    summary: "say whether a range, claim or request has been proved",
    details:
      "Exits 0 when the gate is open and 1 when it is closed, listing each reason with its remedy. It runs nothing.",
    options: [["--range <A..B>", "a branch against its target, under A's policy"]],
    examples: ["gate --range origin/main..HEAD", "gate 3f2a91"],
    async run({ session, args: [id], options: { range } }) {
      const result = await gate(session, { id, range });
      return { json: result, text: () => gateLines(result), exit: result.open ? 0 : 1 };
    },
  },
];
