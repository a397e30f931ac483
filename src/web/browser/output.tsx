// What an agent or a check printed.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { clip, plain } from "../../text/plain.js";
import { Empty } from "../views/parts.js";
import { ask, PULSE_MS } from "./server.js";

const BLOCK_LINES = 200;
const MOST_BLOCKS = 250;
const LONGEST_LINE = 2000;

interface Block {
  key: number;
  lines: string[];
  text: string;
}

/** A block is one text node, which the browser lays out only while it is on the screen. The oldest give way. */
function withLines(blocks: Block[], more: string[]): Block[] {
  const last = blocks.at(-1);
  const lines = [
    ...(last?.lines ?? []),
    ...more.slice(-BLOCK_LINES * MOST_BLOCKS).map((line) => plain(clip(line, LONGEST_LINE))),
  ];
  const fresh = Array.from({ length: Math.ceil(lines.length / BLOCK_LINES) }, (_, at) => {
    const own = lines.slice(at * BLOCK_LINES, (at + 1) * BLOCK_LINES);
    return { key: (last?.key ?? 0) + at, lines: own, text: `${own.join("\n")}\n` };
  });
  return [...blocks.slice(0, -1), ...fresh].slice(-MOST_BLOCKS);
}

/** It stays at its end as it grows, unless the reader has scrolled up. */
function Scroll({ blocks }: { blocks: Block[] }) {
  const box = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [blocks]);
  return (
    <div
      ref={box}
      class="card output"
      role="log"
      aria-live="off"
      aria-label="Output"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        follows.current = scrollHeight - scrollTop - clientHeight < 40;
      }}
    >
      {blocks.map(({ key, text }) => (
        <pre key={key}>{text}</pre>
      ))}
    </div>
  );
}

export function AgentOutput({ request, isRunning }: { request: string; isRunning: boolean }) {
  const [blocks, setBlocks] = useState<Block[]>();
  const from = useRef(0);
  useEffect(() => {
    let isShown = true;
    (async () => {
      while (isShown) {
        const { value } = await ask<{ lines: string[]; end: number }>(`log/${request}/${from.current}`);
        if (!isShown) return;
        if (value) from.current = value.end;
        if (value) setBlocks((old = []) => (value.lines.length > 0 ? withLines(old, value.lines) : old));
        if (value && !isRunning) return;
        await new Promise((resolve) => setTimeout(resolve, PULSE_MS));
      }
    })();
    return () => {
      isShown = false;
    };
  }, [isRunning]);
  if (!blocks) return <p class="loading note">Loading…</p>;
  if (blocks.length > 0) return <Scroll blocks={blocks} />;
  return <Empty>{isRunning ? "Its agent has printed nothing yet." : "This clone has no output of its agent's."}</Empty>;
}

export function KeptOutput({ digest }: { digest: string }) {
  const [blocks, setBlocks] = useState<Block[]>();
  const load = async () => {
    const { value, problem } = await ask<{ lines: string[] }>(`output/${digest}`);
    setBlocks(
      withLines([], problem ? [problem.message] : value.lines.length > 0 ? value.lines : ["It printed nothing."]),
    );
  };
  return (
    <details class="kept" onToggle={({ currentTarget }) => currentTarget.open && load()}>
      <summary>Output</summary>
      {blocks && <Scroll blocks={blocks} />}
    </details>
  );
}
