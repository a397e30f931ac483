// A night whose repository is on a mock forge.
import { mockProject } from "../forges/mock-project.js";
import { night } from "../support/runner.js";

export async function pullNight(kind, policy) {
  const scene = night(policy);
  const { box, repo, exec } = scene;
  const forge = await mockProject(kind, box, repo);
  const token = forge.token("dev");
  const loop = async (place, ...args) => {
    const { status, stdout, stderr } = await place.with({ LOOP_TOKEN: token }).startLoop(...args, "--json");
    return { status, stderr, result: JSON.parse(stdout) };
  };
  const runIn = async (place, ...args) => {
    const { result, ...ended } = await loop(place, "run", "--exec", exec, "--pr", ...forge.flags, ...args);
    if (result.error) throw new Error(`${result.error.message}\n${ended.stderr}`);
    const byTitle = (list) => Object.fromEntries(list.map((each) => [each.title, each]));
    return { ...result, ...ended, landed: byTitle(result.landed), waiting: byTitle(result.waiting) };
  };
  return {
    ...scene,
    forge,
    token,
    runIn,
    run: (...args) => runIn(repo, ...args),
    loop: (...args) => loop(repo, ...args),
    statusOf: (id) => repo.json("log", "--type", "request").find((request) => request.id === id).status,
    /** A colleague commits on a branch of the forge. */
    push(branch, files) {
      const clone = box.at("colleague");
      if (box.at(".").run("git", ["-C", "colleague", "fetch", "-q"]).status !== 0) box.clone(forge.remote, "colleague");
      clone.git("checkout", "-q", "--detach", `origin/${branch}`);
      const commit = clone.commit("By hand", files);
      clone.git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
      return commit;
    },
  };
}
