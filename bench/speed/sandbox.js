import { count, interleaved, printTable } from "./measure.js";

const CHECKS = 10;

/** One verification of several empty checks, each in its own checkout and with its own HOME. */
export async function sandboxing(top, _projects, rounds) {
  const checks = Array.from({ length: CHECKS }, (_, at) => `  c${at}: { run: "test -e app.txt -a ${at}" }\n`).join("");
  const verifying = (mode) => {
    const repo = top.repo(`sandbox-${mode}`);
    repo.write(".loopstate/config.yaml", `sandbox: { mode: ${mode} }\nchecks:\n${checks}`);
    repo.git("add", "-A");
    repo.git("commit", "-qm", "Start");
    repo.git("switch", "-qc", "work");
    let round = 0;
    return () => {
      repo.write("app.txt", `${round++}\n`);
      repo.git("add", "-A");
      repo.git("commit", "-qm", "Change");
      return () => repo.loop("verify", "--range", "main..work", "--jobs", "1", "--as", "ci");
    };
  };
  const { off, on } = await interleaved({ off: verifying("off"), on: verifying("required") }, rounds);
  const added = (on - off) / CHECKS;
  printTable(
    `Verifying ${CHECKS} checks, in milliseconds`,
    ["Without a sandbox", "In the sandbox", "Added to a run (limit 50)"],
    [[count(off), count(on), `${count(added)}${added > 50 ? " (missed)" : ""}`]],
  );
}
