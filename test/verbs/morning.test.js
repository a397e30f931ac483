// The morning in a terminal: status, review, drop, show --follow, and the run's summary.
import { expect, test, vi } from "vitest";
import { judgedNight } from "../support/judges.js";
import { BENDS_A_TEST, BLOCKED, landedTitles } from "../support/morning.js";
import { project, WEAKENED } from "../support/proof.js";
import { night } from "../support/runner.js";

/** `git loop` on a terminal. `when` waits for words that are new since its last call, and then types. */
function onTerminal(repo, command) {
  const running = repo.start("script", ["-qec", `git loop ${command}`, "/dev/null"], {
    stdio: "pipe",
    env: { ...repo.env, NO_COLOR: "1", GIT_PAGER: "cat" },
  });
  let read = 0;
  return {
    ended: () => running,
    async when(words, keys) {
      await vi.waitFor(() => expect(running.seen.stdout.slice(read)).toMatch(words), { timeout: 60_000, interval: 20 });
      read = running.seen.stdout.length;
      running.child.stdin.write(keys);
    },
  };
}

test("review goes through what waits and what landed, with one key for each decision", async () => {
  const { repo, ask, run } = night();
  await ask("Bend", BENDS_A_TEST);
  await ask("Charge", BLOCKED);
  await ask("Extra", "add extra");
  await ask("Risky", "", { approval: true });
  run();
  expect(repo.json("review").waiting.map(({ title, label }) => [title, label])).toEqual([
    ["Bend", "needs a review"],
    ["Charge", "blocked"],
    ["Risky", "needs approval"],
  ]);
  const { when, ended } = onTerminal(repo, "review");
  await when(/1 of 4.*Bend.*7 !== 10.*\+ {2}return x \+ 2.*\[q\] quit/s, "a");
  await when(/Landed on loop\/landed.*Charge.*\[q\] quit/s, "r");
  await when("Your answer:", "Use the test key\r");
  await when(/Risky.*\[q\] quit/s, "c");
  await when("[y/n]", "y");
  await when(/Extra.*\[q\] quit/s, "x");
  const { status, stdout } = await ended();
  expect([status, landedTitles(repo)]).toEqual([0, ["Bend"]]);
  expect(stdout).toMatch(/nothing waits for a person.*1 request for the next run.*git merge loop\/landed/s);
});

test("review also goes through the claims that no run made", async () => {
  const { repo, change, judge } = project();
  const { id } = await change(WEAKENED);
  await judge();
  const { when, ended } = onTerminal(repo, "review");
  await when(/1 of 1.*1 old test fails.*\[q\] quit/s, "s");
  await when("What is wrong?", "It bends a test\r");
  expect((await ended()).stdout).toContain("nothing waits for a person");
  expect(repo.json("show", id).status).toBe("failed");
});

test("status says each thing once, its commands can be pasted, and landed work is listed until it is merged", async () => {
  const { repo, ask, run } = night();
  const bend = await ask("Bend", BENDS_A_TEST);
  await ask("Charge", BLOCKED);
  await ask("Extra", "add extra");
  run();
  const { stdout } = repo.loop("status");
  expect(["Bend", "Charge", "Extra"].map((title) => stdout.split(title).length - 1)).toEqual([1, 1, 1]);
  const commands = stdout.match(/git (loop|merge) .*/g);
  expect(commands).toHaveLength(5);
  for (const command of commands) expect(repo.run("bash", ["-c", command]), command).toMatchObject({ status: 0 });

  expect([repo.json("status").landed.count, repo.json("status", "--since", "1h").landed.items[0].taken]).toEqual([
    0,
    true,
  ]);
  const reportSince = (when) => repo.loop("report", "--since", when, "--limit", "1", "--out", "-").stdout;
  expect([reportSince("1h"), reportSince("0s")].map((html) => html.includes('aria-label="Landed"'))).toEqual([
    true,
    false,
  ]);
  expect(repo.loop("review", bend).stdout).toMatch(/old test broke.*7 !== 10.*git loop review \w+ --pass/s);
  expect(repo.with({ LOOP_KIND: "agent" }).loop("review", bend).stdout).not.toContain("--pass");
  expect(repo.json("review", bend, "--pass").landed).toHaveLength(1);
  expect(landedTitles(repo)).toEqual(["Bend"]);
});

test("drop takes work off with what came after it, no run takes it, and land brings it back", async () => {
  const { box, repo, ask, run, started } = night();
  const remote = box.remote(repo);
  const first = await ask("First", "add first");
  const other = await ask("Other", "add other");
  await ask("Second", "add second", { after: [first] });
  run("--push");
  const { dropped } = repo.json("drop", first, "--why", "not now", "--push");
  expect([dropped.map(({ title }) => title), landedTitles(remote)]).toEqual([["First", "Second"], ["Other"]]);
  run();
  expect([started().length, landedTitles(repo), repo.json("status").leftOut.count]).toEqual([3, ["Other"], 2]);
  repo.json("land", first);
  expect(landedTitles(repo)).toEqual(["Other", "First"]);

  repo.git("merge", "-q", "loop/landed");
  expect(repo.loop("drop", other)).toMatchObject({ status: 1, stderr: expect.stringContaining("git revert") });
  expect(repo.loop("drop", await ask("Later", "")).stderr).toContain("has not landed");
});

test("dropped work does not come back with blocked work that was begun on top of it", async () => {
  const { repo, ask, run } = night();
  await ask("Kept", "add kept");
  const dropped = [await ask("First", "add first"), await ask("Second", "add second")];
  const late = await ask("Late", `add late; [ $LOOP_ATTEMPT = 2 ] || ${BLOCKED}`);
  run();
  for (const id of dropped) repo.json("drop", id);
  repo.json("reply", late, "The key is in the vault");
  run();
  expect(landedTitles(repo)).toEqual(["Kept", "Late"]);
  expect(repo.git("ls-tree", "--name-only", "loop/landed", "src/")).not.toMatch(/first|second/);
});

test("review --fail sends work back with its reason, and --pass lands it where it is told to", async () => {
  const { box, repo, ask, run, prompt } = night();
  const remote = box.remote(repo);
  const id = await ask("Bend", `${BENDS_A_TEST}; echo $LOOP_ATTEMPT > NOTES.md`);
  run();
  expect(repo.loop("review", id, "--fail")).toMatchObject({ status: 2, stderr: expect.stringContaining("--why") });
  repo.json("review", id, "--fail", "--why", "Say why in the notes");
  expect(run().waiting.Bend.hint).toContain("git loop review");
  expect(prompt("Bend", 2)).toContain("Say why in the notes");
  repo.json("review", id, "--pass", "--into", "next", "--push");
  expect(remote.git("show", "next:NOTES.md")).toBe("2");
});

test("status has what is running, show --follow prints its output masked, and the summary goes to health.notify", async () => {
  const { box, repo, ask, exec, home, until } = night({ health: { notify: 'cat > "$HOME/told"' } });
  const id = await ask("Halve", `echo "key $SHOP_TOKEN"; pause; echo "nearly there"; fix`);
  const running = repo.with({ SHOP_TOKEN: "s3cr3t-value-1234" }).startLoop("run", "--exec", exec);
  await until("paused");
  expect(repo.json("status").running.items).toMatchObject([{ id, stage: "working", attempts: 1 }]);
  const following = repo.startLoop("show", id, "--follow");
  await vi.waitFor(() => expect(following.seen.stdout).toContain("key [redacted]"), { timeout: 60_000 });
  home.write({ go: "" });
  expect((await following).stdout).toMatch(/\[working\].*nearly there.*\[landed\]\n$/s);
  await running;
  expect(repo.json("status").running.count).toBe(0);
  expect(JSON.parse(box.at("home").read("told"))).toMatchObject({
    text: expect.stringMatching(/1 landed on loop\/landed\nlanded: \w+ "Halve" \(tested\)/),
    run: { landed: [{ request: id }], waiting: [] },
  });

  const turn = repo.json("log", "--type", "event").find(({ body }) => body.run?.step === "ran");
  repo.json("erase", turn.id, "--why", "it printed a secret");
  expect(repo.loop("show", id, "--follow").stdout).toBe("[landed]\n");
});

test("status and review say who checked the work, and an exam's files are only for a person at a terminal", async () => {
  const { repo, ask, run } = judgedNight();
  const id = await ask("Halve", {
    worker: `fix; ${BENDS_A_TEST}`,
    reviewer: `answer '{"result":"ask","why":"Why double?\\nNobody asked.","strike":["halves an odd number"]}'`,
  });
  await ask("Vague", { examiner: `answer '{"question":"Up or down?"}'` });
  run();
  for (const { stdout } of [repo.loop("status"), repo.loop("review")]) {
    for (const words of [
      "(its examiner asks): Up or down?",
      "1 old test fails",
      "2 tests, 1 struck: halves an odd number",
    ])
      expect(stdout).toContain(words);
    expect(stdout.split("Why double? Nobody asked.")).toHaveLength(2);
  }
  const places = [repo, repo.with({ LOOP_KIND: "agent" })];
  const outputs = [
    ...(await Promise.all(places.map((place) => onTerminal(place, `review ${id}`).ended()))),
    repo.loop("review", id, "--json"),
  ];
  expect(outputs.map(({ stdout }) => stdout.includes("half(18)"))).toEqual([true, false, false]);
});
