// The sandbox of one verification: which there is, and what it shows of this machine.
import { existsSync, mkdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import { couldNot } from "../../errors.js";
import type { Runner } from "../../evidence/attempt.js";
import { verifierEnvironment } from "../../evidence/command.js";
import { existing, isUnder } from "../../evidence/paths.js";
import type { Plan } from "../../generated/types.js";
import { workTreesOf } from "../../git/repo.js";
import type { Environment } from "../../text/secrets.js";
import { findSandbox, type Tool } from "./find.js";
import { type Shown, shownOf } from "./named.js";
import { credentialStores, homeOf, ownSecrets } from "./secrets.js";
import { cleanSettings } from "./settings.js";
import { generalFolders, localSettingsIn, toolchainsIn } from "./toolchains.js";
import { type Rule, rulesFor } from "./view.js";

export interface Sandbox {
  tool: Tool;
  network: boolean;
  /** For every run. Each adds its own folders. */
  rules: Rule[];
  /** Each run has a private folder in place of these. */
  temporary: string[];
  /** The user's HOME, of which a run sees only the parts that a rule shows. */
  home?: string;
  /** To make again in those, and in HOME. */
  links: Shown["links"];
  /** The tree under test stands in for these. */
  workTrees: string[];
  /** What no setting shows. */
  closed: string[];
  /** `sandbox.write` and `sandbox.read`, as they are spelled on this machine. */
  granted: string[];
  /** Whether the policy lets the real HOME be written. */
  keepsHome: boolean;
  files: ReadonlyMap<string, string>;
}

type Terms = Pick<Plan, "sandbox" | "env">;

/** Undefined where evidence is to run without one. `guardsKey`: this process holds a key, and the code is another's. */
export function openSandbox(runner: Runner, terms: Terms, guardsKey = false): Sandbox | undefined {
  const { mode = "auto", network = true } = terms.sandbox ?? {};
  if (mode === "off") return undefined;
  const found = findSandbox(runner.env, network);
  if (found.kind !== "none") return sandboxOf(runner, terms, found);
  if (mode === "required")
    throw couldNot("no-sandbox", `the policy requires a sandbox, and ${found.why}`, found.remedy);
  if (guardsKey)
    throw couldNot(
      "no-sandbox",
      `another actor's code could read your signing key, since there is no sandbox: ${found.why}`,
      found.remedy,
      "or use three jobs, of which the second has no key: verify --plan, verify --from, attest",
      "or, for code that you trust, set sandbox.mode: off in the policy",
    );
  runner.say(`note: evidence runs without a sandbox: ${found.why}; git loop doctor says how to get one`);
  if (!network) runner.say("note: so it has the network, whatever sandbox.network says");
  return undefined;
}

function sandboxOf(
  { repo, env, scratch, dir = repo.cwd, secretFiles = [] }: Runner,
  terms: Terms,
  tool: Tool,
): Sandbox {
  const { network = true, write = [], read = [] } = terms.sandbox ?? {};
  const spelled = (paths: string[]) =>
    paths.map((path) =>
      join(
        path.replace(/^~/, () => homeOf(env)),
        ".",
      ),
    );
  for (const path of spelled(write)) if (!existsSync(path)) makeFolder(path);
  if (scratch) mkdirSync(scratch, { recursive: true });
  const closed = [...ownSecrets(env, dir), ...existing([repo.commonDir, repo.stateDir, scratch, ...secretFiles])];
  const isOpen = (path: string) => !closed.some((each) => isUnder(each, path));
  const workTrees = [...new Set(workTreesOf(repo))].filter(isOpen);
  const temporary = existing(["/tmp", "/var/tmp", tmpdir(), env.TMPDIR, env.XDG_RUNTIME_DIR]);
  const named = namedPaths(verifierEnvironment(env, terms.env));
  const stores = credentialStores(env, terms.env);
  const writable = existing(spelled(write)).filter(isOpen);
  const readable = existing(spelled(read)).filter(isOpen);
  const outside = (path: string) => !workTrees.some((top) => isUnder(top, path));
  const searchPath = existing(env.PATH?.split(delimiter).filter(isAbsolute) ?? []);
  // A system account's HOME can be the root, or a folder of the system's own.
  const [home] = existing([homeOf(env)]).filter(
    (path) => !temporary.includes(path) && !/^\/(usr(\/s?bin)?|s?bin|etc|var|dev)?$/.test(path),
  );
  const unpacked = shownOf(
    { tops: [...temporary, ...(home ? [home] : [])], general: existing(generalFolders(env)) },
    [...named, ...toolchainsIn(env).map((path) => (home ? path.replace(homeOf(env), () => home) : path))].filter(
      outside,
    ),
    [...searchPath.filter(outside), ...existing([join(homeOf(env), ".local/bin")])],
  );

  const tools = [
    // A link may lead anywhere, and must not uncover a work tree or a credential.
    ...unpacked.paths.filter((path) => outside(path) && !stores.some((top) => isUnder(top, path))),
    // Toolchains get installed beside credentials.
    ...searchPath.flatMap((path) => {
      const store = stores.find((top) => isUnder(top, path));
      return (store && entryOf(store, path)) || [];
    }),
    ...named.flatMap((path) => workTrees.flatMap((top) => toolsAt(top, path) ?? [])),
  ].filter((path) => isOpen(path) && !writable.some((top) => isUnder(top, path) && outside(path)));
  return {
    tool,
    network,
    workTrees,
    closed,
    home,
    links: unpacked.links,
    temporary: [...new Set(temporary)].filter((path) => !writable.includes(path)),
    granted: spelled([...write, ...read]).filter((path) => existing([path]).some(isOpen)),
    keepsHome: existing([homeOf(env)]).some((home) => writable.some((top) => isUnder(top, home))),
    files: cleanSettings(env),
    rules: [
      ...rulesFor("hidden", home && ![...readable, ...writable].some((top) => isUnder(top, home)) ? [home] : []),
      ...rulesFor("read", tools),
      ...rulesFor("hidden", [...stores, ...existing(tools.flatMap(localSettingsIn))]),
      ...rulesFor("read", readable),
      ...rulesFor("write", writable),
      ...rulesFor("empty", workTrees),
      ...rulesFor("hidden", closed),
    ],
  };
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch {
    // One policy serves many machines. A run that needs the path says so.
  }
}

/** The files and folders that variables name, under both their names where one is a link. */
function namedPaths({ PWD: _, OLDPWD: __, ...env }: Environment): string[] {
  return Object.values(env)
    .flatMap((value) => value?.split(delimiter) ?? [])
    .filter(isAbsolute)
    .flatMap((path) => {
      const [real] = existing([path]);
      const stats = real === undefined ? undefined : statSync(real);
      return real && (stats?.isDirectory() || stats?.isFile()) ? [real, join(path, ".")] : [];
    });
}

/** The entry of `top` that holds `path`. */
function entryOf(top: string, path: string): string | undefined {
  const [name] = isUnder(top, path) ? relative(top, path).split(sep) : [];
  return name ? join(top, name) : undefined;
}

/** The installed tools in the work tree `top` that `path` leads into, such as an active virtual environment. */
function toolsAt(top: string, path: string): string | undefined {
  for (let dir = path; dir !== top && isUnder(top, dir); dir = dirname(dir)) {
    const isEnvironment = ["pyvenv.cfg", "conda-meta"].some((mark) => existsSync(join(dir, mark)));
    const isHiddenBin = basename(path) === "bin" && dirname(dir) === top && basename(dir).startsWith(".");
    if (isEnvironment || isHiddenBin || basename(dir) === "node_modules") return dir;
  }
  return undefined;
}
