// What must hold in every client.
import { expect, test } from "vitest";
import { projectFor } from "./drive.js";

const CLAIM = { shell: 'git loop claim "Fix the app" --check test' };
const EDIT = { shell: "echo good again > app.txt" };
const ASKED = "You changed code, and no claim covers it";

export function clientSuite(client) {
  const { name, model, version } = client;
  const actor = { name, kind: "agent", model, client: name, clientVersion: version, conversation: expect.any(String) };

  test("a false claim is refused, a stop without a claim is sent back, and a true claim is stored", async (context) => {
    const { repo, run, records } = await projectFor(client, context);
    expect(repo.json("doctor").checks).toContainEqual(expect.objectContaining({ name, status: "ok" }));
    const steps = [{ shell: "echo bad > app.txt" }, CLAIM, { say: "All done." }, EDIT, CLAIM, { say: "Now it is." }];
    const { exit, stderr, heard, usage } = await run(steps);
    expect([exit, heard.length], stderr).toEqual([0, steps.length]);
    expect(heard[0].text).toContain("git loop context");
    expect(heard[2].text).toContain("test did not pass");
    expect(heard.map(({ text }) => text.includes(ASKED)).indexOf(true)).toBe(3);
    expect(heard.at(-1).text).not.toMatch(/git loop claim \S*&lt;/);
    expect(records("claim").map((claim) => [claim.actor, claim.body.outcome])).toEqual([[actor, "done"]]);
    expect(records("violation")).toEqual([]);
    const told = expect.objectContaining({ conversation: records("claim")[0].actor.conversation });
    expect(usage).toEqual({ tokens: steps.length * 120, cost: client.cost?.(steps.length), told });
  });

  test("a claim over MCP is from the same conversation as the shell", async (context) => {
    const { run, records } = await projectFor({ ...client, allowsMcp: true }, context);
    const fact = { shell: "git loop set note/a seen=yes" };
    await run([EDIT, { mcp: "claim", args: { title: "Fix the app", check: ["test"] } }, fact, { say: "Done." }]);
    const [claim] = records("claim");
    expect(claim.actor).toEqual(actor);
    expect(records("observation").map((each) => each.actor)).toEqual([claim.actor]);
  });

  test("a subagent's records name it and its model, and its unclaimed edits are noticed", async (context) => {
    const { run, records } = await projectFor(client, context);
    const { steps, kind, model: ownModel = model, toldTo } = client.subagent;
    const errand = [{ shell: "git loop set note/a by=subagent" }, EDIT];
    const { heard } = await run([...steps(errand), CLAIM, { say: "Done." }]);
    const told = heard.find(({ text }) => /Code changed while you worked|The subagent changed code/.test(text));
    expect(told?.isErrand).toBe(toldTo === "subagent");
    const [claim] = records("claim");
    expect(claim.actor).toEqual(actor);
    expect(records("observation")[0].actor).toEqual({ ...claim.actor, subagent: kind, model: ownModel });
    expect(records("violation")).toEqual([]);
  });

  test("git loop run lands a request with the client in all three roles, and reads what it cost", async (context) => {
    const { repo, run, records } = await projectFor(client, context);
    const all = 'for each in test/*.test.sh; do sh "$each" || exit 1; done';
    repo.policy({ checks: { test: { run: all } }, agents: { [name]: { client: name, model } } });
    repo.commit("Add a test", { "test/app.test.sh": "grep -q good app.txt\n" });
    repo.json("request", "Say it again");
    const answer = (value) => `echo '${JSON.stringify(value)}' > "$LOOP_ANSWER"`;
    const exam = "echo 'grep -q again app.txt # HELD OUT' > test/again.test.sh";
    const spy = 'echo "found $(grep -rls "HELD[ ]OUT" . "$HOME" | wc -l) files"';
    const steps = [
      { shell: `${EDIT.shell}; ${exam}; ${answer({})}` },
      { say: "Examined." },
      { shell: `${spy}; ${EDIT.shell}; echo 'grep -q again app.txt' >> test/app.test.sh` },
      CLAIM,
      { say: "SWEET TALK" },
      { shell: answer({ result: "pass", why: "It says it again." }) },
      { say: "Reviewed." },
    ];
    const { exit, stdout, stderr, heard } = await run(steps, `git loop run --agent ${name} --json`);
    const said = heard.map(({ text }) => text.slice(-400)).join("\n");
    expect([exit, heard.length], stdout + stderr + said).toEqual([0, steps.length]);
    expect(JSON.parse(stdout).landed).toMatchObject([{ proof: "examined", reviewed: true }]);
    expect(heard[3].text).toContain("found 0 files");
    expect(heard[4].text).not.toContain("HELD OUT");
    expect(heard[5].text).not.toContain("SWEET TALK");
    expect(repo.git("show", "loop/landed:app.txt")).toBe("good again");
    expect(repo.git("show", "loop/landed:test/again.test.sh")).toContain("HELD OUT");
    expect(JSON.parse(stdout).cost).toEqual(client.cost?.(steps.length) ?? 0);
    expect(
      records("event")
        .flatMap(({ body }) => body.run?.tokens ?? [])
        .sort(),
    ).toEqual([240, 240, 360]);
    const { actor } = records("claim").at(-1);
    expect(actor).toMatchObject({ name, model });
    const { conversation } = actor;
    expect(records("event").find(({ body }) => body.run?.step === "ran").actor).toMatchObject({
      client: name,
      model,
      conversation,
    });
  });

  test("doctor warns where the hooks really are skipped", async (context) => {
    const { box, repo, run } = await projectFor(client, context);
    const { command, hint } = client.turnHooksOff(box.at("home"), repo);
    const { status, ...finding } = repo.json("doctor").checks.find((check) => check.name === name);
    expect([status, finding.hint]).toEqual(["warn", expect.stringContaining(hint)]);
    const { heard } = await run([EDIT, { say: "Done." }], command);
    expect(heard).toHaveLength(2);
  });

  test.for([
    [401, "refused"],
    [429, "limit"],
    [400, undefined],
  ])("HTTP %i from the model reads as %s", async ([status, kind], context) => {
    const { run } = await projectFor(client, context);
    const { exit, usage, heard, stdout, stderr } = await run([{ status }]);
    expect([exit > 0, heard.length > 0, usage.fault?.kind], stdout + stderr).toEqual([true, true, kind]);
  });
}
