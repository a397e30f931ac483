// Without the network, each sandbox has a loopback of its own. A run and its services need one that they share.
import { spawn } from "node:child_process";
import { existsSync, readlinkSync } from "node:fs";
import { couldNot } from "../../errors.js";

export interface Loopback {
  /** The words that go before a sandbox's, which must then keep the network that it is given. */
  enter: string[];
  close(): void;
}

/** `bubblewrap` is the program, with the options that it needs on this machine. */
export async function openLoopback([program = "", ...args]: readonly string[]): Promise<Loopback> {
  const failed = (why: string) =>
    couldNot(
      "no-sandbox",
      `services need a loopback that they share with the check, and ${why}`,
      "install nsenter, from util-linux, or set sandbox.network: true",
    );
  const nsenter = ["/usr/bin/nsenter", "/bin/nsenter", "/run/current-system/sw/bin/nsenter"].find(existsSync);
  if (!nsenter) throw failed("nsenter is not installed");
  // The namespace lasts as long as a process is in it, and this one ends when its input does.
  const holding = ["--dev-bind", "/", "/", "--unshare-net", "--", "/bin/sh", "-c", "echo $$; read -r _"];
  const holder = spawn(program, [...args, ...holding], { env: {}, cwd: "/", stdio: ["pipe", "pipe", "ignore"] });
  const pid = await new Promise<string>((resolve, reject) => {
    holder.stdout.once("data", (line) => resolve(String(line).trim()));
    for (const event of ["error", "close"]) holder.on(event, () => reject(failed("bubblewrap could not make one")));
  });
  const hasOwnUsers = readlinkSync(`/proc/${pid}/ns/user`) !== readlinkSync("/proc/self/ns/user");
  return {
    enter: [nsenter, "--target", pid, "--net", ...(hasOwnUsers ? ["--user", "--preserve-credentials"] : []), "--"],
    close: () => holder.stdin.destroy(),
  };
}
