// The processes under one that we started. An agent's commands leave its process group, so a group is not enough.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { groupBy } from "../../rules/memo.js";

/** A process can end at any moment, and what is asked about it then fails. */
function unlessGone<T>(ask: () => T[]): T[] {
  try {
    return ask();
  } catch {
    return [];
  }
}

/** Each as its id, its parent's and its group's. */
function processTable(): number[][] {
  if (!existsSync("/proc/self/stat")) {
    const { stdout } = spawnSync("/bin/ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="], { encoding: "utf8" });
    return (stdout ?? "").split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  }
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) =>
      unlessGone(() => {
        const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
        const [, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
        return [[pid, parent, group].map(Number)];
      }),
    );
}

/** The group that `leader` leads, and all that descends from it. */
function familyOf(leader: number): number[] {
  const table = processTable();
  const children = groupBy(table, ([, parent]) => parent);
  const family = new Set(table.flatMap(([pid = 0, , group]) => (pid === leader || group === leader ? pid : [])));
  for (const member of family) for (const [pid = 0] of children.get(member) ?? []) family.add(pid);
  return [...family];
}

const signal = (pid: number, name: NodeJS.Signals) => unlessGone(() => [process.kill(pid, name)]);

/** Stops a process and its family, and returns them all. */
export function freeze(leader: number): number[] {
  const stopped = new Set<number>();
  // One may start another before it is stopped.
  for (let before = -1; before < stopped.size; ) {
    before = stopped.size;
    for (const pid of familyOf(leader).filter((each) => !stopped.has(each))) {
      signal(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  return [...stopped];
}

/** Children go first, so that no shell wakes to find its command stopped. */
export function thaw(pids: readonly number[]): void {
  for (const pid of pids.toReversed()) signal(pid, "SIGCONT");
}

/** The TCP sockets that are listened on, with their ports, where the system tells. */
export function listeningSockets(): Map<string, number> {
  const lines = ["tcp", "tcp6"].flatMap((table) =>
    unlessGone(() => readFileSync(`/proc/net/${table}`, "latin1").split("\n")),
  );
  return new Map(
    lines.flatMap((line) => {
      const [, local = "", , state, , , , , , inode] = line.trim().split(/\s+/);
      return state === "0A" ? [[`socket:[${inode}]`, Number.parseInt(local.split(":")[1] ?? "", 16)] as const] : [];
    }),
  );
}

/** Those of them that these processes hold. */
export function socketsHeldBy(pids: readonly number[]): Map<string, number> {
  const open = new Set(
    pids.flatMap((pid) =>
      unlessGone(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
        unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]),
      ),
    ),
  );
  return new Map([...listeningSockets()].filter(([socket]) => open.has(socket)));
}
