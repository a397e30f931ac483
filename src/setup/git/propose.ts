import type { Project } from "./project.js";

/** A first policy, as people would write it. No command that `projectsIn` proposes needs quotes in YAML. */
export function proposePolicy(projects: readonly Project[], observe: boolean): string {
  const setup = projects.flatMap((project) => project.setup ?? []);
  const kept = projects.flatMap((project) => (project.setup && project.reuse) || []);
  const all = (key: "paths" | "lockfiles") => kept.flatMap((each) => each[key]).join(", ");
  const reuse = kept.length > 0 && kept.length === setup.length && { paths: all("paths"), lockfiles: all("lockfiles") };
  const checks = projects
    .flatMap(({ tool, test }) => (test ? [{ tool, ...test }] : []))
    .flatMap(({ tool, run, report }, index) => [
      `  ${index === 0 ? "test" : `test-${tool}`}:`,
      `    run: ${run}`,
      ...(report ? [`    report: ${report}`] : []),
    ]);
  const others = projects.flatMap(({ others = {} }) => Object.entries(others));
  const sections = [
    ["# The policy of git loop. Every key is optional; docs/policy.md in the package lists them."],
    observe ? ["# Hooks warn and never refuse. Remove this line to enforce.", "mode: observe"] : [],
    setup.length > 0 ? ["# Prepares a fresh checkout for verification.", `setup: ${setup.join(" && ")}`] : [],
    reuse
      ? [
          "# What setup makes is kept while the lockfile is unchanged.",
          `reuse: { paths: [${reuse.paths}], lockfiles: [${reuse.lockfiles}] }`,
        ]
      : [],
    [
      "# Evidence that claims can cite with --check. A gate requires every one.",
      "checks:",
      ...(checks.length > 0 ? checks : ["  # test: { run: make test }"]),
      ...others.map(([name, run]) => `  # ${name}: { run: ${run} }`),
    ],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
