// Cargo, Go, CMake and plain make.
import { POLICY_DIR, STDOUT } from "../../policy/policy.js";
import { type Files, type Project, reportOf } from "./project.js";

export function cargo(files: Files): Project | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  const [manifest, pipelines] = [files.text("Cargo.toml"), files.pipelines()];
  const all = /^\s*\[workspace[\].]/m.test(manifest) ? " --workspace" : "";
  const inCi = /cargo (\+\S+ )?clippy.*/.exec(pipelines)?.[0];
  const usesClippy = inCi || files.has("clippy.toml", ".clippy.toml") || /lints\.clippy/.test(manifest);
  const strict = /(-D|--deny) ?warnings/.test(inCi ?? "") ? " -- -D warnings" : "";
  return {
    tool: "cargo",
    setup: `cargo fetch${files.has("Cargo.lock") ? " --locked" : ""}`,
    // Cargo would stop at the first binary that fails, and the tests after it would seem to be gone.
    test: { run: `cargo test${all} --no-fail-fast`, report: STDOUT },
    checks: {
      lint: usesClippy
        ? `cargo clippy${all}${inCi?.includes("--all-targets") ? " --all-targets" : ""}${strict}`
        : undefined,
      format: /cargo fmt.*--check/.test(pipelines) ? "cargo fmt --all --check" : undefined,
    },
  };
}

export function go(files: Files): Project | undefined {
  if (!files.has("go.mod", "go.work")) return undefined;
  // In a workspace, ./... stops at the edge of each module.
  const used = [...files.text("go.work").matchAll(/^\s*(?:use\s+)?(\.[\w./-]*)\s*(?:\/\/.*)?$/gm)];
  const all = used.map(([, dir = ""]) => `${dir.replace(/\/$/, "")}/...`).join(" ") || "./...";
  // Without -count=1, go answers from its cache and runs nothing.
  const test = "go test -count=1 -v";
  const lint = files.paths.some((path) => /^\.golangci\.\w+$/.test(path)) ? "golangci-lint run" : undefined;
  return {
    tool: "go",
    // Only what `setup` compiles is kept between sandboxed runs.
    setup: `go mod download && go list -e -test -deps -export ${all} >/dev/null`,
    test: {
      run: `${test} ${all}`,
      only: `${test} $(printf './%s\\n' {files} | sed 's,/[^/]*$,,' | sort -u)`,
      report: STDOUT,
    },
    checks: { vet: `go vet ${all}`, lint: files.isOnPath("golangci-lint") ? lint : undefined },
    suggested: { lint },
  };
}

export function cmake(files: Files): Project | undefined {
  if (!files.has("CMakeLists.txt")) return undefined;
  const text = files.paths
    .filter((path) => /(^|\/)CMakeLists\.txt$/.test(path) && path.split("/").length <= 3)
    .map(files.text)
    .join("\n")
    .replace(/^\s*#.*/gm, "");
  if (!/\b(enable_testing\s*\(|include\s*\(\s*CTest\b)/i.test(text)) return undefined;
  const switches = [...files.text("CMakeLists.txt").matchAll(/^\s*option\s*\(\s*(\w+)\s+"[^"]*"\s*(?:OFF\s*)?\)/gim)]
    .map(([, name = ""]) => name)
    .filter((name) => /(^|_)((BUILD|ENABLE|WITH)_(UNIT_?)?TEST(S|ING)?)$|^[A-Z\d]+_TEST(S|ING)?$/i.test(name));
  const isIgnored = files.ignores("build/");
  const [dir, report] = [isIgnored ? "build" : `${POLICY_DIR}/build`, reportOf("ctest")];
  // The build is part of the check, so that a claim never tests what was built before its last edit.
  const run = [
    `cmake -S . -B ${dir}${switches.map((name) => ` -D${name}=ON`).join("")}`,
    `cmake --build ${dir} --parallel 4`,
    `ctest --test-dir ${dir} --output-on-failure --output-junit "$PWD/${report}"`,
  ].join(" && ");
  return { tool: "ctest", test: { run, report }, writes: isIgnored ? [] : ["build/"] };
}

export function make(files: Files): Project | undefined {
  const text = ["GNUmakefile", "makefile", "Makefile"].map(files.text).find(Boolean) ?? "";
  const target = (...names: string[]) => {
    const name = names.find((each) => new RegExp(`^([\\w-]+ +)*${each}( +[\\w-]+)* *:(?!:?=)`, "m").test(text));
    return name && `make ${name}`;
  };
  const run = target("test", "check");
  return run
    ? { tool: "make", test: { run }, checks: { lint: target("lint"), typecheck: target("typecheck") } }
    : undefined;
}
