// What people run now and then: the report, and a read without a clone.
import assert from "node:assert/strict";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer } from "node:http";
import { loop } from "../scratch.js";
import { count, interleaved, printTable, running, seconds } from "./measure.js";
import { project } from "./project.js";

export async function reporting(top, projects) {
  const file = top.path("report.html");
  const rows = [];
  for (const [size, { repo }] of projects) {
    const ms = await interleaved({ report: running(repo, loop("report", "--out", file)) }, 3);
    rows.push([count(size), seconds(ms.report), count(statSync(file).size / 1000)]);
  }
  printTable("The report, once the index is level", ["Records", "Seconds", "Page, kB"], rows);
}

export async function remoteReads(top) {
  const { serveGit } = await import("../../test/forges/git-server.js");
  const server = createServer((request, response) => serveGit(top, request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const rows = [];
  for (const size of [1000, 10_000]) {
    project(top, size, `served-${size}`);
    const url = `http://127.0.0.1:${server.address().port}/served-${size}.git`;
    const log = async () => {
      const { status, stderr } = await top.start(loop("log", "-n", "20", "--remote", url));
      assert.equal(status, 0, stderr);
    };
    rows.push([count(size), seconds((await interleaved({ log: () => log }, 3)).log)]);
  }
  server.close();
  printTable("log -n 20 --remote, over HTTP on loopback", ["Records", "Seconds"], rows);
}
