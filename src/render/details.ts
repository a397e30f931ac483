import type { Entry } from "../records/record.js";
import { failureText } from "../rules/commands.js";
import { isOutdated } from "../rules/facts/corrections.js";
import { deliveryOf } from "../rules/health/view.js";
import type { Shown } from "../rules/status/status.js";
import { getOf, type World } from "../rules/world.js";
import { clip, listOf, plain, plainJson, shortId } from "../text/plain.js";
import { relative } from "../text/time.js";
import { field, recordLines } from "./record.js";
import { requestLines } from "./request.js";
import { indent } from "./style.js";

/** A record of any type: in `full` for `show`, and otherwise short enough for a log. */
export function entryLines(world: World, entry: Shown, full: boolean): string[] {
  const details = detailsOf(world, entry, full);
  const lines = recordLines(world, entry, full ? entry.id : undefined);
  return details.length > 0 ? [...lines, "", ...indent(details)] : lines;
}

const optional = (label: string, text: string | false | undefined): string[] => (text ? field(label, text) : []);

function detailsOf(world: World, entry: Shown, full: boolean): string[] {
  const { records, now } = world;
  const target = entry.about?.[0] ?? "";
  switch (entry.type) {
    case "request":
      return requestLines(world, entry, full);
    case "event": {
      const { kind, until, cost, text } = entry.body;
      return [
        ...optional("request", getOf(records, target, "request")?.body.title),
        ...optional("delivered", kind === "notified" && listOf((entry.about ?? []).map(shortId), full ? 1000 : 5)),
        ...optional("lease", until && `to ${until} (${relative(until, now)})`),
        ...optional("cost", cost !== undefined && String(cost)),
        ...optional("text", full && text),
      ];
    }
    case "attempt":
      return field("failed", failureText(entry.body));
    case "escalation": {
      const delivery = deliveryOf(records, entry);
      return field("notified", delivery ? `${relative(delivery.at, now)}, by ${delivery.actor.name}` : "not yet");
    }
    case "observation":
      return observationLines(entry, now, full);
    case "correction":
      return [
        ...field("over", listOf(entry.body.losers.map(shortId), full ? 1000 : 5)),
        ...optional("outdated", isOutdated(world, entry) && "later writes or verdicts have overtaken it"),
      ];
    case "identity":
      return [
        ...optional("digest", entry.actor.instructions),
        ...optional("files", listOf(entry.body.files ?? [], full ? 1000 : 5)),
      ];
    case "draw":
      return [...optional("claim", getOf(records, target, "claim")?.body.title), ...optional("why", entry.body.why)];
    case "withdrawal":
      return optional("claim", getOf(records, target, "claim")?.body.title);
    default:
      return [];
  }
}

function observationLines({ body }: Entry<"observation">, now: Date, full: boolean): string[] {
  const { fields, cleared = [], why, because, expires, watch, replaces = {}, revision } = body;
  const values = Object.entries(fields).map(([name, value]) => `${plain(name)} = ${plainJson(value)}`);
  return [
    ...values.flatMap((line) => field("sets", full ? line : clip(line, 100))),
    ...optional("clears", listOf(cleared, full ? 1000 : 5)),
    ...optional("why", why),
    ...optional("because", because && shortId(because)),
    ...optional("expires", expires && relative(expires, now)),
    ...optional("watches", watch && listOf(watch.paths, full ? 1000 : 5)),
    ...optional("replaces", full && [...new Set(Object.values(replaces).flat())].map(shortId).join(", ")),
    ...optional("revision", full && revision),
  ];
}
