// Small pieces that every view uses.

import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { plainLines, shortId } from "../../text/plain.js";
import { relative } from "../../text/time.js";
import { hrefOf } from "./address.js";

export interface Surroundings {
  /** Undefined in a report, which may be read long after it was made, and so has no relative times. */
  now?: Date;
  /** Whether there is a view of it. */
  has(view: "request" | "claims" | "facts", item: string): boolean;
  /** Undefined where no script runs. */
  copy?(text: string): void;
}

export const Around = createContext<Surroundings>({ has: () => false });

/** Text that we did not write. It keeps its lines, and cannot hide or reorder what is around it. */
export const Text = ({ children = "" }: { children: string | undefined }) => (
  <bdi>{plainLines(children).join("\n")}</bdi>
);

export type Tone = "good" | "bad" | "warn" | "skipped" | "busy" | "quiet";

/** Green is kept for what was really seen to pass. */
const TONES: [Tone, string[]][] = [
  ["good", ["verified", "accepted", "examined", "tested", "preserved", "pass"]],
  ["bad", ["failed", "fail"]],
  ["warn", ["untested", "blocked", "flaky", "waived", "error"]],
  ["skipped", ["unchecked", "not-rerun"]],
  ["quiet", ["exempt", "withdrawn"]],
];

export const toneOf = (status: string): Tone => TONES.find(([, words]) => words.includes(status))?.[0] ?? "busy";

export const wordsFor = (status: string): string => (toneOf(status) === "skipped" ? "not re-run" : status);

export const Badge = ({ tone, children }: { tone: Tone; children: string }) => (
  <span class={`badge ${tone}`}>
    <Text>{children}</Text>
  </span>
);

export const StatusBadge = ({ status }: { status: string }) => <Badge tone={toneOf(status)}>{wordsFor(status)}</Badge>;

export const number = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export function duration(ms: number): string {
  const [seconds, minutes] = [Math.round(ms / 1000), Math.round(ms / 60_000)];
  if (seconds < 60) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function Time({ at }: { at: string }) {
  const { now } = useContext(Around);
  const exact = `${at.slice(0, 10)} ${at.slice(11, 16)} UTC`;
  return (
    <time dateTime={at} title={now && exact}>
      {now ? relative(at, new Date(Math.max(now.getTime(), Date.parse(at)))) : exact}
    </time>
  );
}

/** A link where there is a view of it. */
export function LinkTo(props: { view: "request" | "claims" | "facts"; item: string; children?: ComponentChildren }) {
  const item = props.view === "facts" ? props.item : shortId(props.item);
  const words = props.children ?? (
    <code>
      <Text>{item}</Text>
    </code>
  );
  return useContext(Around).has(props.view, item) ? (
    <a href={hrefOf({ view: props.view, item })}>{words}</a>
  ) : (
    <span>{words}</span>
  );
}

export function Command({ children }: { children: string }) {
  const { copy } = useContext(Around);
  return (
    <span class="command">
      <code>
        <Text>{children}</Text>
      </code>
      {copy && (
        <button type="button" aria-label={`Copy ${children}`} onClick={() => copy(children)}>
          Copy
        </button>
      )}
    </span>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="card empty">{children}</p>;

/** Says that a list was cut, and how to see the rest. */
export const LeftOut = ({ count, noun, command }: { count: number; noun: string; command: string }) =>
  count > 0 ? (
    <p class="note left-out">
      Not shown: {number(count)} {noun}. See{" "}
      <code>
        <Text>{command}</Text>
      </code>
      .
    </p>
  ) : null;

export const Field = ({ label, children }: { label: string; children: ComponentChildren }) => (
  <div class="field">
    <dt>{label}</dt>
    <dd>{children}</dd>
  </div>
);

/** At a phone's width each row becomes a card, and each cell shows its heading. */
export const Table = ({ headings, rows }: { headings: string[]; rows: ComponentChildren[][] }) => (
  <table class="table">
    <thead>
      <tr>
        {headings.map((heading) => (
          <th scope="col">{heading}</th>
        ))}
      </tr>
    </thead>
    <tbody>
      {rows.map((cells) => (
        <tr>
          {cells.map((cell, at) => (
            <td data-heading={headings[at]}>
              <div>{cell}</div>
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  </table>
);

export const Notes = ({ lines }: { lines: readonly string[] }) => (
  <>
    {lines.map((line) => (
      <div class="note">
        <Text>{line}</Text>
      </div>
    ))}
  </>
);
