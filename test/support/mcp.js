// The official MCP client, against a git-loop binary.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import { sandbox } from "./sandbox.js";

/**
 * Starts a server in `place`. `call` gives a tool's structured answer, and `finish` follows an answer that is a job to
 * its end. Anything on the server's standard output that is not protocol fails the test.
 */
export async function connect(place, command, args, clientOptions) {
  const client = new Client({ name: "test-agent", version: "1.0.0" }, clientOptions);
  const errors = [];
  client.onerror = (error) => errors.push(error.message);
  const env = Object.fromEntries(Object.entries(place.env).filter(([, value]) => value !== undefined));
  await client.connect(new StdioClientTransport({ command, args, env, cwd: place.dir }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    expect(errors).toEqual([]);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    expect(isError).toBe("error" in structuredContent);
    return structuredContent;
  };
  const finish = async (answer) => (answer.job ? finish(await call("wait", { job: answer.job })) : answer);
  return { client, call, finish };
}

/** Takes a claim from refusal to an open gate through `bin mcp`, in a repository of its own. Call it inside a test. */
export async function driveClaimThroughMcp(bin) {
  const run = "echo noise on standard output; grep -q good app.txt";
  const repo = sandbox().repo("repo", { policy: { checks: { test: { run } } } });
  const { call, finish } = await connect(repo, bin, ["mcp"]);
  const claim = async () => finish(await call("claim", { title: "Improve the app", check: ["test"] }));

  repo.write({ "app.txt": "bad\n" });
  const refusal = await claim();
  expect(refusal.error).toMatchObject({ code: "evidence-failed", hint: expect.stringContaining("--blocked") });
  expect(refusal.messages.join("\n")).toContain("noise on standard output");

  repo.write({ "app.txt": "good, and better\n" });
  const { data } = await claim();
  expect(data).toMatchObject({ status: "pending", actor: { name: "test-agent", kind: "agent" } });
  expect((await call("gate", { id: data.id })).data.open).toBe(false);

  expect(repo.as("ci").run(bin, ["verify", data.id]).status).toBe(0);
  expect((await call("gate", { id: data.id })).data.open).toBe(true);
  expect((await call("log", { type: "claim" })).data).toEqual([
    { ...data, status: "verified", proof: "untested", flags: [] },
  ]);
}
