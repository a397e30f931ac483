// A request's own view, beside the list of the others, so that a morning is one pass down that list.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Detail, Morning } from "../../morning/model.js";
import { DECISIONS, type Decision } from "../../rules/run/decisions.js";
import { clip, shortId } from "../../text/plain.js";
import { requestHref } from "../views/address.js";
import { listsOf } from "../views/night.js";
import { Text } from "../views/parts.js";
import { Commands, Evidence, ExamView, Head, History } from "../views/request.js";
import { toneOfStanding } from "../views/standing.js";
import { commentLines, useComments } from "./comments.js";
import { DecisionDialog, decide, needsADialog, pending } from "./deciding.js";
import { DiffOf } from "./diff.js";
import { useKeys } from "./keys.js";
import { address, go } from "./navigation.js";
import { tell } from "./notices.js";
import { AgentOutput, KeptOutput } from "./output.js";
import { boot, connection } from "./server.js";
import { useStore } from "./store.js";

export function Sidebar({ morning, current }: { morning: Morning; current?: string }) {
  const list = useRef<HTMLElement>(null);
  useLayoutEffect(() => list.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }), [current]);
  return (
    <nav ref={list} class="sidebar" aria-label="Requests">
      {listsOf(morning).map(({ name, heading, items }) => (
        <section key={name}>
          <h2>
            {heading} <span class="count">{items.length}</span>
          </h2>
          {items.map((each) => (
            <a
              key={each.id}
              class={toneOfStanding(each)}
              href={requestHref(each.id)}
              tabIndex={-1}
              aria-current={shortId(each.id) === current ? "page" : undefined}
            >
              <Text>{clip(each.title, 100)}</Text>
            </a>
          ))}
        </section>
      ))}
    </nav>
  );
}

/** Other code never takes the place of what a person is reading, where they could then pass it unread. */
function useSteady(latest: Detail, isBusy: boolean): [shown: Detail, catchUp?: () => void] {
  const shown = useRef(latest);
  const [, redraw] = useState<Detail>();
  const { seen, code, group } = shown.current;
  const canLand = latest.decisions.includes("approve") || latest.decisions.includes("land");
  const isOtherWork =
    seen !== latest.seen && code && code.commit !== latest.code?.commit && group !== "running" && canLand;
  if (!isBusy && !isOtherWork) shown.current = latest;
  const catchUp = () => {
    shown.current = latest;
    redraw(latest);
  };
  return [shown.current, isOtherWork && !isBusy ? catchUp : undefined];
}

const TABS = { diff: "Diff", exam: "Exam", history: "History", output: "Output" };

function tabsOf({ code, exam, attempts, group }: Detail): (keyof typeof TABS)[] {
  const has = { diff: code, exam, history: true, output: !boot.report && (attempts > 0 || group === "running") };
  return (Object.keys(TABS) as (keyof typeof TABS)[]).filter((tab) => has[tab]);
}

export function RequestView({ latest, morning, tab: asked }: { latest: Detail; morning?: Morning; tab?: string }) {
  const id = shortId(latest.id);
  const underWay = useStore(pending)[id];
  const isLive = useStore(connection) === "live";
  const [detail, catchUp] = useSteady(latest, underWay !== undefined);
  const [dialog, setDialog] = useState<{ detail: Detail; decision: Decision }>();
  const comments = commentLines(useComments(detail.id));

  const order = (morning ? listsOf(morning) : []).flatMap(({ items }) => items);
  const at = order.findIndex((each) => each.id === detail.id);
  const [previous, next] = [order[at - 1], order[at + 1]];
  const open = (other: { id: string } | undefined) =>
    go(other ? { view: "request", item: shortId(other.id) } : { view: "night" });
  // The list as it was before the decision moved this request within it.
  const following = [
    ...order.slice(at + 1),
    ...order.slice(0, Math.max(at, 0)).filter(({ group }) => group === "waiting"),
  ].find(({ group, isTaken }) => group === "waiting" || (group === "landed" && !isTaken && detail.group === "landed"));
  const onward = () => {
    if (address.value.item === id && (detail.group === "waiting" || detail.group === "landed")) open(following);
  };

  const offered = boot.canAct ? detail.decisions : [];
  const canDecide = isLive && !underWay;
  const choose = async (decision: Decision) => {
    if (!canDecide) return;
    if (needsADialog(decision)) return setDialog({ detail, decision });
    const { isDone, problem } = await decide(detail, { decision });
    if (problem) tell({ tone: "bad", message: problem.message, detail: problem.hint });
    if (isDone) onward();
  };
  const isLikely = detail.group === "waiting" && !detail.findings.some(({ isGrave }) => isGrave);
  const withWords = offered.find((decision) => DECISIONS[decision].asks);

  const tabs = tabsOf(detail);
  const tab =
    tabs.find((each) => each === asked) ??
    (detail.group === "running" && tabs.includes("output") ? "output" : detail.code ? "diff" : "history");
  useKeys({
    ...Object.fromEntries(offered.map((decision) => [DECISIONS[decision].key, () => choose(decision)])),
    ...Object.fromEntries(tabs.map((each, index) => [index + 1, () => go({ view: "request", item: id, tab: each })])),
    j: next && (() => open(next)),
    k: previous && (() => open(previous)),
    u: () => open(undefined),
  });

  return (
    <article class="request">
      <Head detail={detail} />
      <div class="actions">
        {offered.map((decision, index) => (
          <button
            key={decision}
            type="button"
            class={index === 0 && isLikely ? "primary" : undefined}
            aria-disabled={!canDecide}
            aria-keyshortcuts={DECISIONS[decision].key}
            // The second click of a double one would fall on the next request.
            onClick={({ detail: clicks }) => clicks < 2 && choose(decision)}
          >
            {DECISIONS[decision].label}
            {decision === withWords && comments.length > 0 && <span class="count">{comments.length}</span>}
            <kbd>{DECISIONS[decision].key}</kbd>
          </button>
        ))}
        {underWay && (
          <span class="note working">
            {underWay === "approve" || underWay === "land"
              ? "Checking and landing it. You can move on meanwhile."
              : "Working…"}
          </span>
        )}
        <span class="paging">
          {previous && (
            <a href={requestHref(previous.id)}>
              Previous <kbd>k</kbd>
            </a>
          )}
          {next && (
            <a href={requestHref(next.id)}>
              Next <kbd>j</kbd>
            </a>
          )}
        </span>
      </div>
      {catchUp && (
        <p class="callout busy" role="alert">
          This work has changed since you opened it.
          <button type="button" onClick={catchUp}>
            Show the new work
          </button>
        </p>
      )}
      <Evidence detail={detail} />
      {!boot.canAct && <Commands detail={detail} />}
      <nav class="tabs" aria-label="Views of this request">
        {tabs.map((each) => (
          <a key={each} href={requestHref(id, each)} aria-current={each === tab ? "page" : undefined}>
            {TABS[each]}
          </a>
        ))}
      </nav>
      {tab === "diff" && detail.code && (
        <DiffOf
          key={detail.code.commit}
          id={detail.id}
          code={detail.code}
          onSend={withWords && (() => choose(withWords))}
        />
      )}
      {tab === "exam" && detail.exam && <ExamView exam={detail.exam} />}
      {tab === "history" && (
        <History steps={detail.steps} outputOf={boot.report ? undefined : (digest) => <KeptOutput digest={digest} />} />
      )}
      {tab === "output" && <AgentOutput request={detail.id} isRunning={detail.group === "running"} />}
      {dialog && <DecisionDialog {...dialog} onDone={onward} onClose={() => setDialog(undefined)} />}
    </article>
  );
}
