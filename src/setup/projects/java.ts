import type { Files, Project } from "./project.js";

/** Each test file's class, one a line. */
const CLASSES = "printf '%s\\n' {files} | sed 's,.*/,,; s,\\.[a-z]*$,,'";

export function maven(files: Files): Project | undefined {
  if (!files.has("pom.xml")) return undefined;
  const pom = files.text("pom.xml");
  const mvn = `${files.has("mvnw") ? "./mvnw" : "mvn"} -B`;
  const hasModules = pom.includes("<module>");
  const run = `${mvn}${hasModules ? " --fail-at-end" : ""} test`;
  const goals = { "spotless-maven-plugin": "spotless:check", "maven-checkstyle-plugin": "checkstyle:check" };
  const linters = Object.entries(goals).flatMap(([plugin, goal]) => (pom.includes(`>${plugin}<`) ? goal : []));
  return {
    tool: "maven",
    // This only saves time. It cannot find all that a build needs, and Maven fetches the rest when it needs it.
    setup: `${mvn} -q --fail-never dependency:go-offline`,
    test: {
      run,
      only: `${run} -Dsurefire.failIfNoSpecifiedTests=false -Dtest="$(${CLASSES} | paste -sd, -)"`,
      report: hasModules ? "**/target/surefire-reports/TEST-*.xml" : "target/surefire-reports/TEST-*.xml",
    },
    checks: { lint: linters.length > 0 ? `${mvn} ${linters.join(" ")}` : undefined },
  };
}

export function gradle(files: Files): Project | undefined {
  const named = (name: string) => [`${name}.gradle`, `${name}.gradle.kts`];
  if (!files.has(...named("build"), ...named("settings")) || files.has("pom.xml")) return undefined;
  const scripts = files.paths.flatMap((path) => (/(^|\/)build\.gradle(\.kts)?$/.test(path) ? files.text(path) : []));
  const hasModules = /^\s*include\b/m.test(named("settings").map(files.text).join("\n"));
  const program = `${files.has("gradlew") ? "./gradlew" : "gradle"} --no-daemon`;
  // A test task that is up to date, or cached, runs nothing and writes no report.
  const run = `${program} --no-build-cache --continue cleanTest test`;
  const lints = scripts.some((text) => /\b(checkstyle|spotless|ktlint|detekt|spotbugs|pmd)\b/.test(text));
  return {
    tool: "gradle",
    setup: `${program} -q dependencies`,
    test: {
      run,
      // A module in which the filter matches nothing fails.
      only: hasModules ? undefined : `${run} $(${CLASSES} | sed 's,^,--tests ,')`,
      report: `${hasModules ? "**/" : ""}build/test-results/**/*.xml`,
    },
    checks: { lint: lints ? `${program} --continue check -x test` : undefined },
  };
}
