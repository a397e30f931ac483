// Runs in the network namespace: serves the model, runs one command against it, and prints what happened as JSON.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { networkInterfaces } from "node:os";
import { json, text } from "node:stream/consumers";
import { serveModel } from "./model.js";

const { port, steps, command, input } = await json(process.stdin);
execFileSync("ip", ["link", "set", "lo", "up"]);
if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("more than loopback can be reached");
const heard = [];
await serveModel(port, steps, heard);
const child = spawn("bash", ["-c", command], { timeout: 120_000 });
child.stdin.on("error", () => {}).end(input);
const [stdout, stderr, [exit]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
process.stdout.write(JSON.stringify({ exit, stdout, stderr, heard }), () => process.exit());
