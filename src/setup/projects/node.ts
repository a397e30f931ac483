// npm, pnpm, Yarn and Bun, with their workspaces.
import { posix } from "node:path";
import { installScriptsOf, type NodePackage, workspacesIn } from "../../environment/dependencies/manifests.js";
import { messageOf } from "../../errors.js";
import { type Manager, nodeTest, scriptOf } from "./node-tests.js";
import type { Files, Project } from "./project.js";

const LOCKFILES = {
  pnpm: ["pnpm-lock.yaml"],
  bun: ["bun.lock", "bun.lockb"],
  yarn: ["yarn.lock"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};
/** For a project that commits no lockfile. */
const SETTINGS = { pnpm: "pnpm-workspace.yaml", bun: "bunfig.toml", yarn: ".yarnrc.yml", npm: ".npmrc" };

export function node(files: Files): Project | undefined {
  if (!files.has("package.json")) return undefined;
  const root: NodePackage = { dir: ".", manifest: parseManifest(files.text("package.json")) };
  const manifests = files.paths.filter((path) => /(^|\/)package\.json$|^pnpm-workspace\.yaml$/.test(path));
  const members = workspacesIn(new Map(manifests.map((path) => [path, files.text(path)])));
  const manager = managerOf(files, root);
  const { name } = manager;

  // Where packages import each other's build, or the tests import the project's own, that must be there first.
  const builds = members.some((each) => scriptOf(each, "build"));
  const build = scriptOf(root, "build") ? `${name} run build` : builds ? manager.inEach("build", members) : undefined;
  const installs = [root, ...members].flatMap((each) => installScriptsOf(each));
  const needsBuild =
    installs.length === 0 && (members.length > 0 ? importEachOther(files, members) : testsBuild(files, root));
  const buildsItself = /\bbuild\b|\btsc\b/.test(`${scriptOf(root, "pretest")} ${scriptOf(root, "test")}`);
  const before = needsBuild && build && buildsItself && members.length > 0 ? `${build} && ` : "";
  const typecheck = checkOf(manager, root, members, TYPECHECKS) ?? typecheckByBuild(manager, root);
  const [setup, scripts] = installOf(files, manager, root, members);
  return {
    tool: name,
    setup,
    build: [scripts, needsBuild && !buildsItself && build].filter(Boolean).join(" && "),
    test: nodeTest(files, manager, root, members),
    checks: {
      lint: checkOf(manager, root, members, ["lint:ci", "lint:check", "lint"]),
      typecheck: typecheck && before + typecheck,
      format: checkOf(manager, root, members, [
        "format:check",
        "fmt:check",
        "prettier:check",
        "check-format",
        "check:format",
      ]),
    },
  };
}

function parseManifest(text: string) {
  try {
    return Object(JSON.parse(text));
  } catch (error) {
    throw new Error(`package.json is not JSON: ${messageOf(error)}`);
  }
}

function managerOf(files: Files, root: NodePackage): Manager {
  const names = ["pnpm", "bun", "yarn", "npm"] as const;
  const declared = String(root.manifest.packageManager);
  const name =
    names.find((each) => declared.startsWith(`${each}@`)) ??
    names.find((each) => files.has(...LOCKFILES[each])) ??
    names.find((each) => files.has(SETTINGS[each]) && each !== "npm") ??
    (/^bun /.test(scriptOf(root, "test")) ? "bun" : "npm");
  const isBerry =
    name === "yarn" &&
    (files.text("yarn.lock").includes("__metadata:") || files.has(".yarnrc.yml") || /^yarn@[2-9]/.test(declared));
  return {
    name,
    isBerry,
    inEach(script, members) {
      if (name === "pnpm") return `pnpm -r --no-bail run ${script}`;
      if (name === "bun") return `bun run --filter '*' ${script}`;
      const itself = scriptOf(root, script) ? " --exclude ." : "";
      if (isBerry) return `yarn workspaces foreach -At${itself} run ${script}`;
      // Yarn 1 fails in a workspace that lacks the script.
      const isInAll = name === "yarn" && members.every((each) => scriptOf(each, script));
      return isInAll ? `yarn workspaces run ${script}` : `npm run ${script} --workspaces --if-present`;
    },
  };
}

/** The install and, where the project has install scripts of its own, what runs those. */
function installOf(files: Files, { name, isBerry }: Manager, root: NodePackage, members: NodePackage[]): string[] {
  const { dependencies, devDependencies } = root.manifest;
  const isLocked = files.has(...LOCKFILES[name]);
  const own = [root, ...members].flatMap(installScriptsOf);
  const count =
    Object.keys({ ...Object(dependencies), ...Object(devDependencies) }).length + members.length + own.length;
  if (!isLocked && count === 0) return [];
  const frozen = name === "npm" ? "npm ci" : `${name} install ${isBerry ? "--immutable" : "--frozen-lockfile"}`;
  const install = isLocked ? frozen : `${name} install`;
  if (own.length === 0) return [install];
  // Those may build from the source, so they are left to a second step that runs each time.
  const first = `${install} ${isBerry ? "--mode=skip-build" : "--ignore-scripts"}`;
  if (name === "pnpm") return [first, "pnpm rebuild -r --pending"];
  if (name !== "npm") return [first, install];
  const late = installScriptsOf(root).filter((script) => script === "prepublish" || script === "prepare");
  return [first, ["npm rebuild", ...late.map((script) => `npm run ${script}`)].join(" && ")];
}

/** The files that a package offers, and that a fresh checkout lacks. */
function unbuiltIn(files: Files, { dir, manifest }: NodePackage): string[] {
  const offered = JSON.stringify([manifest.main, manifest.exports, manifest.bin]).matchAll(/"([^"*]+\.[cm]?js)"/g);
  return [...offered].map(([, path = ""]) => posix.join(path)).filter((path) => !files.has(posix.join(dir, path)));
}

const importEachOther = (files: Files, members: NodePackage[]): boolean =>
  members.some(
    (used) =>
      unbuiltIn(files, used).length > 0 &&
      members.some(({ manifest: { dependencies, devDependencies, peerDependencies } }) =>
        [dependencies, devDependencies, peerDependencies].some((list) => String(used.manifest.name) in Object(list)),
      ),
  );

function testsBuild(files: Files, root: NodePackage): boolean {
  const folders = unbuiltIn(files, root).flatMap((path) => /^[\w-]+\//.exec(path) ?? []);
  const tests = files.paths.filter((path) => /(^|\/)tests?\/.*\.[cm]?[jt]s$|\.(test|spec)\.[cm]?[jt]s$/.test(path));
  const texts = folders.length > 0 ? tests.slice(0, 100).map(files.text) : [];
  return folders.some(
    (folder) => scriptOf(root, "test").includes(folder) || texts.some((text) => text.includes(`../${folder}`)),
  );
}

const TYPECHECKS = [
  "typecheck",
  "type-check",
  "check-types",
  "check:types",
  "test:types",
  "lint:types",
  "types",
  "tsc",
];
const REWRITES = / --(fix|write|apply|apply-unsafe|unsafe)(?= |$)/g;

function checkOf(manager: Manager, root: NodePackage, members: NodePackage[], names: string[]): string | undefined {
  const name = names.find((each) => scriptOf(root, each) && !/ --watch\b/.test(scriptOf(root, each)));
  if (!name) {
    const shared = names.find((each) => members.some((member) => scriptOf(member, each)));
    const rewrites = shared && members.some((member) => scriptOf(member, shared).search(REWRITES) >= 0);
    return shared && !rewrites ? manager.inEach(shared, members) : undefined;
  }
  const script = scriptOf(root, name);
  if (script.search(REWRITES) < 0) return `${manager.name} run ${name}`;
  // A check that mends what it finds would pass work that fails in CI, and edit a claimant's files.
  const exec = { npm: "npx --no --", pnpm: "pnpm exec", yarn: "yarn run", bun: "bun run" }[manager.name];
  const steps = script
    .replace(REWRITES, "")
    .replace(/\bprettier\b/, "prettier --check")
    .split(/ *&& */);
  return steps.map((step) => (/^(npm|npx|pnpm|yarn|bun) /.test(step) ? step : `${exec} ${step}`)).join(" && ");
}

const typecheckByBuild = ({ name }: Manager, root: NodePackage): string | undefined =>
  /^tsc( (-p|--project) \S+)?$/.test(scriptOf(root, "build"))
    ? `${name} run build${name === "npm" ? " --" : ""} --noEmit`
    : undefined;
