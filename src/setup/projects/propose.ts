import { stringify } from "yaml";
import type { Project } from "./project.js";

/** What the project has that a fresh checkout will lack. Only a person can say whether the checks need it. */
export interface Surroundings {
  /** Ignored files of settings, such as .env. */
  settings: string[];
  compose?: string;
}

const scalar = (text: string): string => stringify(text, { lineWidth: 0 }).trimEnd();

/** A first policy, as people would write it. */
export function proposePolicy(
  projects: readonly Project[],
  { settings, compose }: Surroundings,
  observe: boolean,
): string {
  // Every install comes before any build, since only the steps at the start of `setup` are run once.
  const setup = (["setup", "build"] as const).flatMap((key) => projects.flatMap((project) => project[key] || []));
  const taken = new Set<string>();
  const nameFor = (name: string, tool: string) => {
    const free = taken.has(name) ? `${name}-${tool}` : name;
    taken.add(free);
    return free;
  };
  const checks = [
    ...projects.flatMap(({ tool, test }) => (test ? [{ tool, name: "test", keys: test }] : [])),
    ...projects.flatMap(({ tool, checks = {} }) =>
      Object.entries(checks).flatMap(([name, run]) => (run ? [{ tool, name, keys: { run } }] : [])),
    ),
  ].flatMap(({ tool, name, keys }) => [
    `  ${nameFor(name, tool)}:`,
    ...Object.entries(keys).flatMap(([key, value]) => (value ? `    ${key}: ${scalar(value)}` : [])),
  ]);
  const suggested = projects.flatMap(({ tool, checks, suggested = {} }) =>
    Object.entries(suggested).flatMap(([name, run]) =>
      run && !checks?.[name] ? [`  # ${nameFor(name, tool)}:`, `  #   run: ${scalar(run)}`] : [],
    ),
  );
  const sections = [
    ["# The policy of git loop. Every key is optional; docs/policy.md in the package lists them."],
    observe ? ["# Hooks warn and never refuse. Remove this line to enforce.", "mode: observe"] : [],
    setup.length > 0
      ? [
          "# Prepares a fresh checkout. An install at its start runs once for each state of the lockfiles, and the rest for each tree.",
          `setup: ${scalar(setup.join(" && "))}`,
        ]
      : [],
    settings.length > 0
      ? [
          "# Ignored files that the checks need. Checks and agents can read what is in them.",
          `# copy: ${stringify(settings, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 }).trimEnd()}`,
        ]
      : [],
    compose
      ? [`# If the checks need what ${compose} starts, list it here. docs/environment.md has recipes.`, "# services:"]
      : [],
    [
      "# Evidence that claims can cite with --check. A gate requires every one.",
      "checks:",
      ...(taken.has("test") ? [] : ["  # test: { run: make test }"]),
      ...checks,
      ...suggested,
    ],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
