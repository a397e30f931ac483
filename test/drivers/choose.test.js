import { expect, test } from "vitest";
import { driversFor } from "../../src/drivers/choose.ts";
import { sandbox } from "../support/sandbox.js";

function choose(choice, { agents, roles, installed = [] } = {}) {
  const programs = Object.fromEntries(installed.map((name) => [name, "#!/bin/sh\n"]));
  const bin = sandbox()
    .at("clients")
    .write({ ...programs, codex: "not a program", "gemini/a": "" });
  const said = [];
  const drivers = driversFor({ config: { agents, roles } }, { PATH: bin.dir }, choice, (line) => said.push(line));
  return { drivers, names: drivers.map(({ name }) => name), said };
}

const agents = { mine: { acp: "opencode acp --pure" }, other: { acp: "./agent" } };

test("--agent is an order of preference", () => {
  expect(choose({ agent: "codex, mine,codex" }, { agents })).toMatchObject({ names: ["codex", "mine"], said: [] });
  expect(() => choose({ agent: "codex,constructor" })).toThrow('there is no agent named "constructor"');
  expect(() => choose({ agent: "," })).toThrow("names no agent");
  expect(choose({ exec: "a, b" }, { agents }).drivers).toMatchObject([{ command: "a, b" }]);
});

test("without it, the policy's agents work, or else the one client that is installed", () => {
  expect(choose({}, { agents, installed: ["claude"] }).said).toEqual([
    "note: using mine, then other, as the policy has it",
  ]);
  expect(choose({}, { installed: ["cursor-agent"] })).toMatchObject({
    names: ["cursor"],
    said: [expect.stringContaining("using cursor")],
  });
  expect(choose({}, { agents, roles: { reviewer: "mine" } }).names).toEqual(["other"]);
  expect(() => choose({})).toThrow("no agent is installed");
  expect(() => choose({}, { installed: ["goose", "claude"] })).toThrow(/several .*: claude, goose/);
});

test("clients that speak the protocol have names, and a policy's command for one is confined like it", () => {
  const { drivers } = choose({ agent: "cursor,copilot,opencode,goose,mine,other" }, { agents });
  expect(drivers.map(({ client, command, state }) => [client, command, state !== undefined])).toEqual([
    ["cursor", "cursor-agent acp", true],
    ["copilot", "copilot --acp --stdio", true],
    ["opencode", "opencode acp", true],
    ["goose", "goose acp", true],
    ["opencode", "opencode acp --pure", true],
    [undefined, "./agent", false],
  ]);
  expect(() => choose({}, { agents: { both: { run: "a", acp: "b" } } })).toThrow("agents.both has both run and acp");
});
