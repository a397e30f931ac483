import { parse } from "smol-toml";
import { messageOf } from "../../errors.js";
import { shellWord } from "../../text/plain.js";
import { type Files, type Project, reportOf, takingFiles } from "./project.js";

type Table = Record<string, unknown>;

const at = (table: unknown, ...path: string[]): Table =>
  path.reduce((inner: Table, key) => Object(inner[key]), Object(table));

const mentions = (what: unknown, name: string): boolean =>
  new RegExp(`(^|[\\s"'])${name}(?![\\w.])`, "im").test(typeof what === "string" ? what : JSON.stringify(what ?? ""));

const TOOLS = ["pytest", "ruff", "flake8", "mypy", "pyright"];

/** The extras or groups that the tests and linters need. */
const neededAmong = (groups: Table): string[] =>
  Object.keys(groups).filter(
    (name) => /^(dev|test(s|ing)?)$/.test(name) || TOOLS.some((tool) => mentions(groups[name], tool)),
  );

interface Installation {
  setup?: string;
  /** The words that start its Python. */
  python: string;
  /** All that it installs, to look for tools in. */
  installs: unknown;
  /** What installs one more package. */
  add?: string;
}

export function python(files: Files): Project | undefined {
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const usesPytest =
    files.has("pytest.ini", "conftest.py") ||
    settings.some((name) => files.text(name).includes("pytest")) ||
    files.paths.some((path) => /^(tests?\/(.*\/)?)?(test_[^/]*|[^/]*_test)\.py$/.test(path));
  if (!usesPytest) return undefined;
  const manifest = parseManifest(files.text("pyproject.toml"));
  const tool = at(manifest, "tool");
  const manager = files.has("uv.lock") ? uv : files.has("poetry.lock") || tool.poetry ? poetry : tool.uv ? uv : pip;
  const { setup, python, installs, add } = manager(files, manifest);

  const others = ["setup.cfg", "tox.ini"].map(files.text).join("\n");
  const sources = files.paths.some((path) => /^src\/.*\.py$/.test(path)) ? "src" : ".";
  const namesFiles = /^\s*(files|packages|modules) *=/m.test(files.text("mypy.ini")) || at(tool, "mypy").files;
  const linters = [
    ["lint", "ruff", "check .", tool.ruff || files.has("ruff.toml", ".ruff.toml")],
    ["lint", "flake8", "--extend-exclude .venv", files.has(".flake8") || others.includes("[flake8]")],
    [
      "typecheck",
      "mypy",
      namesFiles ? "" : sources,
      tool.mypy || files.has("mypy.ini", ".mypy.ini") || others.includes("[mypy]"),
    ],
    ["typecheck", "pyright", "", tool.pyright || files.has("pyrightconfig.json")],
  ] as const;
  const [checks, suggested]: [Record<string, string>, Record<string, string>] = [{}, {}];
  for (const [check, name, words, hasSettings] of linters) {
    const run = `${python} -m ${name} ${words}`.trim();
    if (mentions(installs, name)) checks[check] ??= run;
    else if (hasSettings) suggested[check] ??= run;
  }
  const report = reportOf("pytest");
  return {
    tool: "pytest",
    setup: add && !mentions(installs, "pytest") ? `${setup} && ${add} pytest` : setup,
    test: takingFiles(`${python} -m pytest --junitxml=${report}`, report),
    checks,
    suggested,
  };
}

function parseManifest(text: string): Table {
  try {
    return parse(text);
  } catch (error) {
    throw new Error(`pyproject.toml is not TOML: ${messageOf(error).split("\n")[0]}`);
  }
}

const flags = (flag: string, names: string[]): string => names.map((name) => ` ${flag} ${shellWord(name)}`).join("");

function uv(files: Files, manifest: Table): Installation {
  const [settings, extras] = [at(manifest, "tool", "uv"), at(manifest, "project", "optional-dependencies")];
  const groups = at(manifest, "dependency-groups");
  // `uv sync` leaves out extras, where the tests' dependencies often are. Some cannot be installed together.
  const chosen = settings.conflicts ? flags("--extra", neededAmong(extras)) : " --all-extras";
  const setup = [
    `uv sync${files.has("uv.lock") ? " --locked" : ""}`,
    settings.workspace ? " --all-packages" : "",
    settings.workspace || Object.keys(extras).length > 0 ? chosen : "",
    flags(
      "--group",
      neededAmong(groups).filter((name) => name !== "dev"),
    ),
  ].join("");
  // A workspace's members have their own lists, and the lockfile has them all.
  const members = settings.workspace ? files.text("uv.lock") : "";
  const installs = [at(manifest, "project").dependencies, extras, groups, settings["dev-dependencies"]];
  return {
    setup,
    python: "uv run --no-sync python",
    installs: `${JSON.stringify(installs)} ${members}`,
    add: "uv pip install",
  };
}

function poetry(_: Files, manifest: Table): Installation {
  const settings = at(manifest, "tool", "poetry");
  const groups = at(settings, "group");
  const optional = neededAmong(groups).filter((name) => at(groups, name).optional);
  const hasExtras = settings.extras || at(manifest, "project")["optional-dependencies"];
  return {
    // Poetry otherwise finds its environment by the checkout's path, and every run has another.
    setup: `POETRY_VIRTUALENVS_IN_PROJECT=true poetry install${hasExtras ? " --all-extras" : ""}${flags("--with", optional)}`,
    python: "poetry run python",
    installs: [settings, manifest.project, manifest["dependency-groups"]],
    add: ".venv/bin/pip install",
  };
}

function pip(files: Files, manifest: Table): Installation {
  const lists = files.paths.filter((path) =>
    /^(requirements([-_./](base|dev|test|tests|testing|lint))?|(dev|test)[-_]requirements|tests?\/requirements)\.txt$/.test(
      path,
    ),
  );
  const project = at(manifest, "project");
  const [extras, groups] = [at(project, "optional-dependencies"), at(manifest, "dependency-groups")];
  const older = ["setup.py", "setup.cfg"].map(files.text).join("\n");
  const olderExtras = /extras_require/.test(older) ? ["test", "tests", "testing", "dev"] : [];
  const wanted = [
    ...neededAmong(extras),
    ...olderExtras.filter((name) => new RegExp(`(["']${name}["'] *:|^ *${name} *=)`, "m").test(older)),
  ];
  // pip has taken groups only since 25.1, so their packages are named.
  const grouped = neededAmong(groups).flatMap((name) =>
    Object.values(at(groups, name)).filter((each) => typeof each === "string"),
  );
  const hasDependencies = Object.keys(at(project, "dependencies")).length > 0 || /install_requires/.test(older);
  const isPackage =
    hasDependencies || wanted.length > 0 || (Boolean(manifest.project) && lists.length + grouped.length > 0);
  if (!isPackage && lists.length + grouped.length === 0) {
    const isInSrc = files.paths.some((path) => /^src\/[^/]+\/__init__\.py$/.test(path));
    return { python: `${isInSrc ? "PYTHONPATH=src:$PYTHONPATH " : ""}python3`, installs: "" };
  }
  const own = isPackage ? ` -e ${shellWord(wanted.length > 0 ? `.[${wanted.join(",")}]` : ".")}` : "";
  return {
    // A bare `pip install` would change the machine's own Python.
    setup: `python3 -m venv .venv && .venv/bin/pip install${flags("-r", lists)}${own}${grouped.map((each) => ` ${shellWord(each)}`).join("")}`,
    python: ".venv/bin/python",
    installs: [
      ...lists.map(files.text),
      JSON.stringify([project.dependencies, wanted.map((name) => extras[name]), grouped]),
    ]
      .join("\n")
      .replace(/#.*/g, ""),
    add: ".venv/bin/pip install",
  };
}
