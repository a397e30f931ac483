// Which part of `setup` only installs dependencies, and which may build from the source. When in doubt, it builds.
import { posix } from "node:path";
import { installScriptsOf, type Manifests, nodePackagesIn, workspacesIn } from "./manifests.js";

export interface Split {
  /** The steps at the start, whose result depends on nothing but the manifests and lockfiles. */
  install?: string;
  /** Those of them that put their downloads under HOME. */
  fetch?: string;
  /** The rest, which runs for each tree. */
  build?: string;
}

interface Installer {
  command: RegExp;
  /** Where it puts what it installs. A step that only prepares for another has no place. */
  into?: "checkout" | "home";
  /** Whether, in this tree, it runs or packs the project's own code. */
  builds?(step: string, manifests: Manifests, isElsewhere: boolean): boolean;
}

function runsOwnScripts(step: string, { texts, paths }: Manifests, isElsewhere: boolean): boolean {
  // pnpm copies an injected workspace, where it would otherwise link it.
  if ([...texts.values()].some((text) => /"injected": *true|^injectWorkspacePackages: *true/m.test(text))) return true;
  if (/ --(ignore-scripts|mode[= ]skip-build)( |$)/.test(step)) return false;
  const all = nodePackagesIn(texts);
  const own = isElsewhere ? all : [...all.filter(({ dir }) => dir === "."), ...workspacesIn(texts)];
  return own.some((each) => installScriptsOf(each).length > 0 || paths.includes(posix.join(each.dir, "binding.gyp")));
}

/** These install a project as a pointer to its source. Any other may compile it. */
const POINTS_AT_SOURCE = /^(setuptools\.build_meta|hatchling|flit_core|poetry\.core|pdm\.backend|uv_build)/;

function buildsPythonProject(step: string, { texts, paths }: Manifests): boolean {
  if (/ --no-(install-workspace|root)( |$)/.test(step)) return false;
  const backends = [...texts.values()].flatMap((text) => /^build-backend *= *["'](.+)["']/m.exec(text)?.[1] ?? []);
  return (
    / --no-editable/.test(step) ||
    paths.some((path) => posix.basename(path) === "setup.py") ||
    backends.some((backend) => !POINTS_AT_SOURCE.test(backend))
  );
}

function pipBuilds(step: string, manifests: Manifests): boolean {
  const lists = [...manifests.texts].flatMap(([path, text]) => (/\.(txt|in)$/.test(path) ? text.split(/\r?\n/) : []));
  const wanted = [step.replace(/^.*? install /, ""), ...(/ (-r|--requirement)/.test(step) ? lists : [])]
    .map((line) => line.replace(/(^|\s)#.*/, "").replace(/(^| )(-[rc] *|--(requirement|constraint)[ =])\S+/g, ""))
    .join(" ");
  const editable = /(^| )(-e *|--editable[ =])\S+/g;
  const hasPath = /(^| )["']?(\.|file:|[\w.-]+\/)/.test(wanted.replace(editable, ""));
  return hasPath || (editable.test(wanted) && buildsPythonProject(step, manifests));
}

const INSTALLERS: Installer[] = [
  { command: /^(echo|corepack (enable|install)|python[\d.]* -m venv|uv venv|bundle config set --local)( |$)/ },
  {
    command: /^(corepack )?(npm (ci|i|install)|pnpm (i|install)|yarn( install)?|bun (ci|i|install))( -.*)?$/,
    into: "checkout",
    builds: (step, manifests, isElsewhere) =>
      / (-g|--global|\.\.?\/?)( |$)/.test(step) ||
      runsOwnScripts(step, manifests, isElsewhere || / (-C|--(prefix|dir|cwd))\b/.test(step)),
  },
  { command: /^(uv sync|poetry (install|sync))( |$)/, into: "checkout", builds: buildsPythonProject },
  { command: /^(\.?venv\/bin\/(python[\d.]* -m )?|uv )pip3? install /, into: "checkout", builds: pipBuilds },
  { command: /^bundle install( |$)/, into: "home" },
  // Go finds what it has compiled by its content, so no tree is ever given another's.
  { command: /^(go mod download|go list .*-export|cargo fetch)( |$)/, into: "home" },
  { command: /^(mvn|\.\/mvnw)( -\S+)* dependency:(go-offline|resolve)( -\S+)*$/, into: "home" },
  { command: /^(gradle|\.\/gradlew)( -\S+)* dependencies( -\S+)*$/, into: "home" },
];

/** A simple command, up to the `&&`, `;` or new line after it. It substitutes no command, and has no pipe. */
const STEP = /^\s*((?:[^\s;&|()<`$#'"\\]|[ \t]|\$(?!\()|'[^'\n]*'|"[^"`$\\\n]*"|(?<=>)&\d)+)(?:&&|;|\n|$)/;

export function splitSetup(setup: string, manifests: Manifests): Split {
  // After `||`, a step may stand in for an install that failed.
  if (setup.includes("||")) return { build: setup };
  const steps: { text: string; into?: Installer["into"] | "folder" }[] = [];
  let split: Split = { build: setup };
  for (let rest = setup, found = STEP.exec(rest); found; found = STEP.exec(rest)) {
    const text = (found[1] as string).trim();
    const step = text.replace(/^(\w+=\S* +)+/, "").replace(/( *\d?>+ *\S+)+$/, "");
    const isElsewhere = steps.some(({ into }) => into === "folder");
    const installer = INSTALLERS.find(({ command }) => command.test(step));
    if (/^cd [\w./-]+$/.test(text)) steps.push({ text, into: "folder" });
    else if (!installer || installer.builds?.(step, manifests, isElsewhere)) break;
    else steps.push({ text, into: installer.into });
    rest = rest.slice(found[0].length);
    if (!installer?.into) continue;
    const those = (...places: string[]) => steps.flatMap(({ text, into }) => (places.includes(into ?? "") ? text : []));
    split = {
      install: steps.map((each) => each.text).join(" && "),
      fetch: those("home").length > 0 ? those("folder", "home").join(" && ") : undefined,
      build: rest.trim() ? [...those("folder"), rest.trim()].join(" && ") : undefined,
    };
  }
  return split;
}
