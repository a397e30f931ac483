import { dim, red, yellow } from "../render/style.js";
import { plain, shortId } from "../text/plain.js";
import { text } from "./define/options.js";
import { verb } from "./define/verb.js";
import { LANDING } from "./land.js";

export default verb({
  name: "drop",
  summary: "take landed work off loop/landed, and check the rest again",
  details:
    "Work that came --after it goes too. It is then left out: it keeps its branch, no run takes it, and only land " +
    "brings it back. Other work that does not merge or pass without it goes back to its agent.",
  takes: {
    id: text("request", "the request's id, or a unique prefix", { required: true, offers: ["request"] }),
    why: text("text", "the reason"),
    push: LANDING.push,
  },
  args: ["id"],
  examples: ["drop 3f2a91", 'drop 3f2a91 --why "we keep the old parser"'],
  interruptible: true,
  run: async (session, given) => (await import("../runner/delivery/drop.js")).drop(session, given),
  text: ({ dropped, waiting, into, commit }) => [
    ...dropped.map(({ request, title }) => `dropped  ${yellow(shortId(request))}  ${plain(title)}`),
    ...waiting.map(
      ({ request, title, reason }) =>
        `${red("waiting")}  ${yellow(shortId(request))}  ${plain(title)}: ${plain(reason)}`,
    ),
    dim(
      `${into} is at ${shortId(commit)}; to undo this: git loop land ${dropped.map(({ request }) => shortId(request)).join(" ")}`,
    ),
  ],
  mcp: false,
});
