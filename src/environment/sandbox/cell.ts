// The sandbox around one workspace: its HOME folders, what it borrows, and the view that each run gets.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { existing, isUnder } from "../../evidence/paths.js";
import { splitLines } from "../../git/run.js";
import type { Environment } from "../../text/secrets.js";
import { cacheVariables } from "./caches.js";
import { type Furnishing, furnish, unfurnish } from "./home.js";
import type { Sandbox } from "./sandbox.js";
import { homeOf } from "./secrets.js";
import type { Places } from "./view.js";
import { type Rule, ruleAt, rulesFor, type View } from "./view.js";

/** The same in every run, since tools write it into what `setup` makes. */
const HOME = "/tmp/git-loop-home";

export interface Enclosed {
  wrap: string[];
  env: Environment;
  view: View;
  command: string;
}

export class Cell {
  private readonly borrowed: Rule[] = [];
  private layer: Furnishing["layer"];

  constructor(
    readonly sandbox: Sandbox,
    /** The verifier's own. */
    private readonly env: Environment,
    /** A path in the workspace's folder. */
    private readonly dir: (name: string) => string,
  ) {}

  /** A name under which `path` can be read, inside and outside, though the folder that it lies in is hidden. */
  borrow(path: string): string {
    const alias = this.dir(`borrowed-${this.borrowed.length}`);
    symlinkSync(path, alias);
    this.borrowed.push({ path: alias, is: "read", from: existing([path])[0] ?? path });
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
    const [home, kept] = [homeFor(checkout), this.dir("after-setup")];
    if (!existsSync(home)) return undefined;
    unfurnish(home, { env: this.env, files: this.sandbox.files });
    renameSync(home, kept);
    this.startFrom(kept);
    return kept;
  }

  startFrom(dir: string): void {
    if (existsSync(dir)) this.layer = { dir, shownAt: this.borrow(dir) };
  }

  enclose({ checkout, aside }: Places, env: Environment, run: { command: string; isSetup?: boolean }): Enclosed {
    const { tool, rules, temporary, workTrees, granted, files, keepsHome } = this.sandbox;
    const mounts = tool.kind === "bubblewrap";
    const home = homeFor(checkout);
    if (!keepsHome && !existsSync(home)) {
      mkdirSync(home);
      const installs = run.isSetup || /\bnpm (ci|i|install)\b/.test(run.command);
      furnish(home, { env: this.env, checkout, installs, layer: this.layer, granted, files });
    }
    const folder = (name: string) => {
      mkdirSync(join(aside, name), { mode: 0o700 });
      return join(aside, name);
    };
    const own: Rule[] = mounts
      ? temporary.map((path, at) => ({ path, is: "write", from: folder(`tmp-${at}`) }))
      : [...rulesFor("hidden", temporary), ...rulesFor("write", [folder("tmp"), join(aside, "python/seen")])];
    const shown = mounts && temporary.includes("/tmp") ? HOME : home;
    const all: Rule[] = [
      ...rules,
      ...own,
      { path: this.dir("."), is: "hidden" },
      ...this.borrowed,
      { path: aside, is: "read" },
      { path: checkout, is: "write" },
      ...(keepsHome ? this.settingsIn(aside) : [{ path: shown, is: "write" as const, from: home }]),
    ];
    // In a folder that is shown, a link is there already.
    const links = this.sandbox.links.filter(({ path }) => own.some((rule) => rule === ruleAt(all, path)));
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
      ...(!mounts && { TMPDIR: join(aside, "tmp") }),
    };
    return { wrap: tool.wrap(view), env: { ...env, ...moved }, view, command: run.command };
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
