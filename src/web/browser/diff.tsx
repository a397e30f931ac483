// A diff, with its evidence on the lines that it is about.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Code, Diff, DiffFile, DiffLine } from "../../morning/model.js";
import { plural, shortId } from "../../text/plain.js";
import { diffPath } from "../views/boot.js";
import { Tests } from "../views/findings.js";
import { Badge, Empty, LeftOut, number, Text } from "../views/parts.js";
import { CommentBox, setComment, useComments } from "./comments.js";
import { moveFocus } from "./keys.js";
import { Loaded } from "./loaded.js";

/** Where lines can be commented on. */
interface Commenting {
  request: string;
  onSend(): void;
}

export const DiffOf = ({ id, code, onSend }: { id: string; code: Code; onSend?(): void }) => (
  <Loaded path={diffPath(id, code)}>
    {(diff) => <DiffView diff={diff} commenting={onSend && { request: id, onSend }} />}
  </Loaded>
);

const BLOCK_LINES = 100;
const LINE_PX = 20;
/** The first lines are drawn at once, and the rest as they come near the screen. */
const EAGER_LINES = 400;

function DiffView({ diff: { files, cut, base, commit }, commenting }: { diff: Diff; commenting?: Commenting }) {
  const command = `git diff ${shortId(base)} ${shortId(commit)}`;
  const totals = useMemo(() => {
    const lines = files.flatMap((file) => file.lines);
    const probed = (probe: DiffLine["probe"]) => lines.filter((line) => line.probe === probe).length;
    const sum = (side: "added" | "removed") => files.reduce((all, file) => all + file[side], 0);
    return { added: sum("added"), removed: sum("removed"), noticed: probed("noticed"), unnoticed: probed("unnoticed") };
  }, [files]);
  if (files.length === 0) return <Empty>No file changed.</Empty>;
  let before = 0;
  return (
    <div class="diff">
      <p class="note meta">
        <span>{plural(files.length + cut, "file")}</span>
        <Counts {...totals} />
        {totals.noticed > 0 && (
          <span>
            <b class="mark good">✓</b> a test notices a change to this line
          </span>
        )}
        {totals.unnoticed > 0 && (
          <span>
            <b class="mark warn">!</b> {plural(totals.unnoticed, "line")} that no test notices
          </span>
        )}
        {commenting && <span>Choose a line's number to comment on it</span>}
      </p>
      {files.map((file) => {
        const eager = EAGER_LINES - before;
        before += file.lines.length + 1;
        return <FileView key={file.path} file={file} eager={eager} command={command} commenting={commenting} />;
      })}
      <LeftOut count={cut} noun="more files" command={command} />
    </div>
  );
}

const Counts = ({ added, removed }: { added: number; removed: number }) => (
  <span class="counts">
    <span class="good">+{number(added)}</span> <span class="bad">−{number(removed)}</span>
  </span>
);

function FileView({
  file,
  eager,
  command,
  commenting,
}: {
  file: DiffFile;
  eager: number;
  command: string;
  commenting?: Commenting;
}) {
  const { path, notes, lines, cut, hasBrokenTest } = file;
  const starts = Array.from({ length: Math.ceil(lines.length / BLOCK_LINES) }, (_, at) => at * BLOCK_LINES);
  const first = lines.find(({ kind }) => kind !== "gap");
  return (
    <details class="card file" open>
      <summary>
        <h3>
          <Text>{path}</Text>
        </h3>
        {hasBrokenTest && <Badge tone="bad">an old test broke</Badge>}
        {notes.map((note) => (
          <Badge tone="quiet">{note}</Badge>
        ))}
        <Counts {...file} />
      </summary>
      {starts.map((start) => (
        <Near key={start} isEager={start < eager} height={Math.min(lines.length - start, BLOCK_LINES) * LINE_PX}>
          {() => (
            <Lines path={path} lines={lines.slice(start, start + BLOCK_LINES)} first={first} commenting={commenting} />
          )}
        </Near>
      ))}
      <LeftOut count={cut} noun="more lines" command={command} />
    </details>
  );
}

/** Draws its children only while they are near the screen, and otherwise keeps their room. */
function Near({ isEager, height, children }: { isEager: boolean; height: number; children(): ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(isEager ? undefined : height);
  useLayoutEffect(() => {
    if (isEager || !element.current) return undefined;
    const watch = new IntersectionObserver(
      (all) => {
        const { isIntersecting, boundingClientRect, target } = all.at(-1) as IntersectionObserverEntry;
        setRoom(
          isIntersecting || target.contains(document.activeElement) ? undefined : boundingClientRect.height || height,
        );
      },
      { rootMargin: "1500px" },
    );
    watch.observe(element.current);
    return () => watch.disconnect();
  }, []);
  return (
    <div ref={element} style={{ height: room === undefined ? "" : `${room}px` }}>
      {room === undefined && children()}
    </div>
  );
}

const SIGNS = { added: "+", removed: "−", same: "", gap: "" };

function Lines({
  path,
  lines,
  first,
  commenting,
}: {
  path: string;
  lines: DiffLine[];
  first?: DiffLine;
  commenting?: Commenting;
}) {
  const comments = useComments(commenting?.request ?? "");
  return (
    <>
      {lines.map((line) => {
        const { kind, probe, broken } = line;
        const place = line.new ? `${path}:${line.new}` : `${path}:${line.old} (removed)`;
        const comment = comments[place];
        const numbers = [line.old, line.new].map((each) => <span>{each}</span>);
        return (
          <div class="line-group">
            <div class={`line ${kind}`}>
              {commenting && kind !== "gap" ? (
                // Tab stops once in each file, and the arrows go from line to line.
                <button
                  type="button"
                  class="numbers"
                  tabIndex={line === first ? 0 : -1}
                  aria-label={`Comment on ${place}`}
                  onClick={() => setComment(commenting.request, place, comment ?? "")}
                  onKeyDown={stepThroughLines}
                >
                  {numbers}
                </button>
              ) : (
                <span class="numbers">{numbers}</span>
              )}
              <span class="sign">{SIGNS[kind]}</span>
              <code>{coloured(line)}</code>
              {probe === "noticed" && (
                <b
                  class="mark good"
                  role="img"
                  aria-label="A test notices a change to this line"
                  title="A test notices a change to this line"
                >
                  ✓
                </b>
              )}
              {probe === "unnoticed" && (
                <b class="mark warn" aria-hidden="true">
                  !
                </b>
              )}
            </div>
            {probe === "unnoticed" && <p class="remark warn">No test notices a change to this line.</p>}
            {broken && (
              <div class="remark bad">
                This test passed before, and does not on the new code:
                <Tests tests={broken} />
              </div>
            )}
            {commenting && comment !== undefined && <CommentBox {...commenting} place={place} text={comment} />}
          </div>
        );
      })}
    </>
  );
}

function stepThroughLines(event: KeyboardEvent): void {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  moveFocus("button.numbers", event.key === "ArrowDown" ? 1 : -1);
}

/** The text has been made safe to show already, since the colours count its characters. */
function coloured({ text, colours }: DiffLine): ComponentChildren {
  if (!colours) return text;
  let end = 0;
  const pieces = colours.map(([length, kind]) => {
    end += length;
    const piece = text.slice(end - length, end);
    return kind ? <span class={`hl-${kind}`}>{piece}</span> : piece;
  });
  return [...pieces, text.slice(end)];
}
