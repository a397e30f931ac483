import { factLines } from "../render/facts.js";
import { queryOf } from "../rules/facts/query.js";
import { withChanged } from "../session/facts/read.js";
import { count, flag, type Given, text } from "./define/options.js";
import { type View, verb } from "./define/verb.js";
import { inClone } from "./define/view.js";

const takes = {
  type: text("type", "the type to search", { required: true }),
  where: text("condition", "only where this holds, such as port=8080 or owner~plat", { many: true }),
  search: text("words", "only where the names or values hold all these words"),
  path: text("path", "only what names or watches this file or directory", { many: true }),
  contested: flag("only with a contested field"),
  stale: flag("only with a stale field"),
  field: text("name", "print only this field", { many: true }),
  limit: count("count", "at most this many; 50 by default", { short: "n" }),
  skip: count("count", "skip this many first"),
};
type QueryOptions = Given<typeof takes>;

/** Without a work tree, as for a remote ledger, paths are from the top of the repository. */
async function find({ world, session }: View, options: QueryOptions) {
  let among: string[] | undefined;
  if (options.path?.length) {
    const { namesForPaths } = await import("../rules/facts/for-paths.js");
    const { fromTop } = await import("../session/facts/watch.js");
    among = namesForPaths(
      world,
      options.path.map((path) => (session?.repo.workTree ? fromTop(session, path) : path)),
    );
  }
  return withChanged(session, (changed) => queryOf(world, options, changed, among));
}

export const query = inClone(find);

export default verb({
  name: "query",
  summary: "list the entities of a type, the latest written first",
  details:
    "A condition is FIELD (it has a value), or FIELD and a value joined by =, !=, <, <=, >, >= or ~ (contains). On " +
    "a list, = also matches one item.",
  takes,
  args: ["type"],
  examples: ["query service --where 'port>=8000' --field owner", "query rule --path src/auth/refresh.ts"],
  async look(view, given) {
    const { facts, more } = await find(view, given);
    if (more) view.say(`hint: more match; see them with --skip ${(given.skip ?? 0) + facts.length}, or raise -n`);
    return facts;
  },
  text: (facts, _, now) => facts.flatMap((fact) => factLines(fact, now, 200)),
  page: true,
  mcp: false,
});
