// The sandbox around one workspace: its HOME folders, what it borrows, and the view that each run gets.
import { spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { existing, isUnder } from "../../evidence/paths.js";
import { splitLines } from "../../git/run.js";
import type { Environment } from "../../text/secrets.js";
import { discard } from "../machine/files.js";
import { cacheVariables } from "./caches.js";
import { type Furnishing, furnish, unfurnish } from "./home.js";
import { type Loopback, openLoopback } from "./network.js";
import type { Sandbox } from "./sandbox.js";
import { homeOf } from "./secrets.js";
import { isInSight, type Places, type Rule, ruleAt, rulesFor, type View } from "./view.js";

/** The same in every run, since tools write it into what `setup` makes. */
const HOME = "/tmp/git-loop-home";

export interface Enclosed {
  wrap: string[];
  env: Environment;
  view: View;
  command: string;
}

interface Run {
  command: string;
  isSetup?: boolean;
  /** The checkout that this one was copied from. Its path leads to this one. */
  original?: string;
  /** The folder and the loopback that it shares with its services. */
  shared?: string;
  loopback?: Loopback;
}

export class Cell {
  private readonly borrowed: Rule[] = [];
  private layer: Furnishing["layer"];
  /** Made outside the workspace's folder. */
  private readonly spilled: string[] = [];

  constructor(
    readonly sandbox: Sandbox,
    /** The verifier's own. */
    private readonly env: Environment,
    /** A path in the workspace's folder. */
    private readonly dir: (name: string) => string,
  ) {}

  /** A name under which `path` can be read, inside and outside, though the folder that it lies in is hidden. */
  borrow(path: string): string {
    const from = existing([path])[0] ?? path;
    const earlier = this.borrowed.find((rule) => rule.from === from);
    if (earlier) return earlier.path;
    const alias = this.dir(`borrowed-${this.borrowed.length}`);
    symlinkSync(path, alias);
    this.borrowed.push({ path: alias, is: "read", from });
    return alias;
  }

  /** An object store, with those that it borrows from in turn. */
  borrowObjects(store: string): string {
    const follow = (dir: string) => {
      const list = join(dir, "info/alternates");
      const others = existsSync(list) ? splitLines(readFileSync(list, "utf8")).map((line) => resolve(dir, line)) : [];
      for (const path of existing(others).filter((other) => !this.borrowed.some((rule) => rule.path === other))) {
        this.borrowed.push({ path, is: "read" });
        follow(path);
      }
    };
    follow(store);
    return this.borrow(store);
  }

  /** Takes what `setup` left in the HOME of `checkout`, which every later HOME starts from. */
  keepHome(checkout: string): string | undefined {
    const [home, kept] = [homeFor(checkout), this.dir(`home-${this.borrowed.length}`)];
    if (!existsSync(home)) return undefined;
    unfurnish(home, { env: this.env, files: this.sandbox.files });
    renameSync(home, kept);
    this.startFrom(kept);
    return kept;
  }

  startFrom(dir: string): void {
    if (existsSync(dir)) this.layer = { dir, shownAt: this.borrow(dir) };
  }

  /** For when the workspace's folder is gone. */
  forget(): void {
    this.borrowed.length = 0;
    this.layer = undefined;
    for (const dir of this.spilled.splice(0)) void discard(dir);
  }

  /** The HOME that commands in this checkout are given. */
  homeIn(checkout: string): string {
    const { tool, temporary, keepsHome } = this.sandbox;
    if (keepsHome) return homeOf(this.env);
    return tool.kind === "bubblewrap" && temporary.includes("/tmp") ? HOME : homeFor(checkout);
  }

  /** Undefined where a run and its services have the machine's loopback. */
  async sharedLoopback(): Promise<Loopback | undefined> {
    const { tool, network } = this.sandbox;
    return network || tool.kind !== "bubblewrap" ? undefined : openLoopback(tool.program);
  }

  enclose({ checkout, aside }: Places, env: Environment, run: Run): Enclosed {
    const { tool, rules, temporary, workTrees, granted, files, keepsHome } = this.sandbox;
    const mounts = tool.kind === "bubblewrap";
    const home = homeFor(checkout);
    if (!keepsHome && !existsSync(home)) {
      mkdirSync(home);
      const installs = run.isSetup || /\bnpm (ci|i|install)\b/.test(run.command);
      const isShown = (path: string) => isInSight(rules, path);
      furnish(home, {
        env: this.env,
        checkout,
        installs,
        layer: this.layer,
        granted,
        files,
        isShown,
        links: this.sandbox.links,
      });
    }
    const folder = (name: string) => {
      mkdirSync(join(aside, name));
      // As /tmp is, since a server that root starts may change to another user. The folder above it is private.
      chmodSync(join(aside, name), 0o1777);
      return join(aside, name);
    };
    // Without mounts a run sees the real path, and a socket's whole name must fit in 104 bytes on macOS.
    const short = mounts ? undefined : realpathSync(mkdtempSync("/tmp/loop-"));
    if (short) this.spilled.push(short);
    const own: Rule[] = short
      ? [
          ...rulesFor("hidden", temporary),
          ...rulesFor("write", [short, join(aside, "python/seen"), ...systemScratch()]),
        ]
      : temporary.map((path, at) => ({ path, is: "write", from: folder(`tmp-${at}`) }));
    const shown = this.homeIn(checkout);
    const all: Rule[] = [
      ...rules,
      ...own,
      { path: this.dir("."), is: "hidden" },
      ...this.borrowed,
      { path: aside, is: "read" },
      ...rulesFor("write", [checkout, ...(run.shared ? [run.shared] : [])]),
      ...(keepsHome ? this.settingsIn(aside) : [{ path: shown, is: "write" as const, from: home }]),
    ];
    // In a folder that is shown, a link is there already.
    const links = this.sandbox.links.filter(({ path }) => {
      const rule = ruleAt(all, path);
      return rule && (own.includes(rule) || (rule.is === "hidden" && rule.path === this.sandbox.home));
    });
    if (run.original) links.push({ path: run.original, target: checkout });
    const view: View = {
      machine: "read",
      rules: all,
      links: mounts ? [...links, ...workTrees.flatMap((top) => standIns(top, checkout, all))] : [],
      network: run.isSetup || this.sandbox.network,
      cwd: checkout,
    };
    const moved = {
      GIT_CONFIG_GLOBAL: env.GIT_CONFIG_GLOBAL === devNull ? devNull : undefined,
      ...(!keepsHome && cacheVariables(env, shown, checkout)),
      ...(short && { TMPDIR: short }),
    };
    const wrap = run.loopback ? [...run.loopback.enter, ...tool.wrap({ ...view, network: true })] : tool.wrap(view);
    return { wrap, env: { ...env, ...moved }, view, command: run.command };
  }

  /** Shows the copies without credentials in place of the files in the real HOME. */
  private settingsIn(aside: string): Rule[] {
    return [...this.sandbox.files].flatMap(([name, text]) => {
      const path = join(homeOf(this.env), name);
      if (this.sandbox.granted.includes(path)) return [];
      writeFileSync(join(aside, name), text);
      return existing([path]).map((real): Rule => ({ path: real, is: "read", from: join(aside, name) }));
    });
  }
}

/** On macOS, compilers and the system's libraries ask for these folders of the user's, and never look at TMPDIR. */
const systemScratch = (): string[] =>
  process.platform === "darwin"
    ? existing(
        ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"].map((name) =>
          spawnSync("/usr/bin/getconf", [name], { encoding: "utf8" }).stdout?.trim(),
        ),
      )
    : [];

export const homeFor = (checkout: string): string => `${checkout}.home`;

/**
 * Links that put the tree under test at a work tree's path, around the tools that stay there. One mount would do
 * without those, but theirs would then be made inside the checkout, wherever its own links lead.
 */
function standIns(place: string, code: string, rules: readonly Rule[]): { path: string; target: string }[] {
  const shown = rules.filter(({ is, path }) => is !== "hidden" && isUnder(place, path));
  return readdirSync(code).flatMap((name) => {
    const [path, target] = [join(place, name), join(code, name)];
    const within = shown.filter((rule) => isUnder(path, rule.path));
    if (within.length === 0) return [{ path, target }];
    const isTaken = within.some((rule) => rule.path === path);
    return isTaken || !lstatSync(target).isDirectory() ? [] : standIns(path, target, within);
  });
}
