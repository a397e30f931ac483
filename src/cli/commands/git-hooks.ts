import type { Session } from "../../session/session.js";
import type { Hook } from "../command.js";

/** A hook prints only warnings and refusals. */
const hook = (name: string, run: (session: Session, args: string[]) => Promise<unknown>): Hook => ({
  name,
  async run({ session, args }) {
    await run(session, args);
    return { json: { ok: true }, text: () => [] };
  },
});

const observed: typeof hook = (name, run) =>
  hook(name, async (session, args) =>
    (await import("../../hooks/git/observe.js")).unlessObserving(session, () => run(session, args)),
  );

const absorbing = (name: string): Hook =>
  observed(name, async (session) => (await import("../../exchange/absorb.js")).absorb(session));

export const gitHooks: Hook[] = [
  observed("pre-commit", async (session) =>
    (await import("../../hooks/git/validate-staged.js")).validateStaged(session),
  ),
  observed("commit-msg", async (session, args) =>
    (await import("../../hooks/git/commit-msg.js")).commitMsg(session, args),
  ),
  absorbing("post-commit"),
  absorbing("post-merge"),
  hook("pre-push", async (session, args) => (await import("../../hooks/git/pre-push.js")).prePush(session, args)),
  // Each pushed branch has its own policy, and so its own mode.
  hook("pre-receive", async (session) => (await import("../../hooks/git/pre-receive.js")).preReceive(session)),
];
