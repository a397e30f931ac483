import { dim, green, onOneLine, red } from "../render/style.js";
import type { Landings } from "../runner/land.js";
import { plain, shortId } from "../text/plain.js";
import { FORGE } from "./define/forge-options.js";
import { flag, text } from "./define/options.js";
import { verb } from "./define/verb.js";

export const LANDING = {
  into: text("branch", "the branch to land on (default: loop/landed, which follows the default branch)"),
  push: flag("share the records, and push that branch"),
};

export const PULLS = {
  pr: flag("open a pull request for each request, in place of landing on a branch; it shares the records too"),
  ...FORGE,
};

export const landingLines = ({ landed, waiting, into }: Landings): string[] => [
  ...landed.map(
    ({ branch, commit, proof, pr }) =>
      `${green("landed")}   ${plain(branch)} ${pr ? `in ${plain(pr.url)}` : `on ${plain(into)}`} as ${shortId(commit)}${proof ? ` (${proof})` : ""}`,
  ),
  ...waiting.flatMap(({ branch, reason, hint }) => [
    `${red("waiting")}  ${plain(branch)}: ${onOneLine(reason)}`,
    ...(hint ? [dim(`         ${plain(hint)}`)] : []),
  ]),
];

export default verb({
  name: "land",
  summary: "land requests or branches whose gates are open, checking the merged code first",
  details:
    "The merge queue of run, by hand. A request's work becomes one commit, and comes back if it was left out. Other " +
    "branches are merged as they are. Every tip that it leaves has been checked. Exits 1 if something did not land.",
  takes: {
    branches: text("branches", "the requests, by their ids, or the branches to land", { required: true, many: true }),
    ...LANDING,
    ...PULLS,
  },
  args: ["branches"],
  examples: ["land 3f2a91", "land 3f2a91 --pr", "land fix-dates fix-names --into main --push"],
  interruptible: true,
  run: async (session, given) => (await import("../runner/land.js")).land(session, given),
  text: landingLines,
  exit: ({ waiting }) => (waiting.length > 0 ? 1 : 0),
  mcp: false,
});
