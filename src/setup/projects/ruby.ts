import { type Files, type Project, reportOf, takingFiles } from "./project.js";

export function ruby(files: Files): Project | undefined {
  const usesRspec = files.has(".rspec") || files.paths.some((path) => /^spec\/.*_spec\.rb$/.test(path));
  const hasGemfile = files.has("Gemfile");
  const hasTests = files.paths.some((path) => /^test\/(.*\/)?(test_[^/]*|[^/]*_test)\.rb$/.test(path));
  const task = files.has("bin/rails") ? "rails test" : files.has("Rakefile") ? "rake test" : undefined;
  if (!usesRspec && !(hasGemfile && hasTests && task)) return undefined;
  const gems = files.paths.flatMap((path) =>
    /^(Gemfile(\.lock)?|[^/]+\.gemspec)$/.test(path) ? files.text(path) : [],
  );
  const has = (gem: string) => gems.some((text) => new RegExp(`(["']|^ {4})${gem}["' -]`, "m").test(text));
  const exec = hasGemfile ? "bundle exec " : "";
  const report = reportOf("rspec", "report.json");
  const linter = has("standard") ? "standardrb" : files.has(".rubocop.yml") ? "rubocop" : undefined;
  return {
    tool: usesRspec ? "rspec" : "ruby",
    setup: hasGemfile ? `${files.has("Gemfile.lock") ? "BUNDLE_FROZEN=true " : ""}bundle install` : undefined,
    test: usesRspec
      ? takingFiles(`${exec}rspec --format progress --format json --out ${report}`, report)
      : { run: `${exec}${task}` },
    checks: { lint: linter && (has("standard") || has("rubocop")) ? `${exec}${linter}` : undefined },
    suggested: { lint: linter },
  };
}
