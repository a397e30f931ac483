import type { Entry } from "../../records/record.js";
import { type ChecklistRow, ROW_LABELS, type RowState, tallyOf } from "../../rules/requests/checklist.js";
import { REQUEST_STATUSES, type RequestState, requestState, statusAt } from "../../rules/requests/state.js";
import { requestsView } from "../../rules/requests/view.js";
import type { World } from "../../rules/world.js";
import { clip, shortId } from "../../text/plain.js";
import { type Html, html } from "../markup/html.js";
import {
  anchorOf,
  badge,
  type Link,
  leftOut,
  nothing,
  type Section,
  statusBadge,
  type Tone,
  table,
  time,
  toneOf,
} from "../markup/parts.js";
import { shareBar } from "../markup/plots.js";

const MOST_ROWS = 50;
const OPENED = 3;

/** A row that reads UNCHECKED has no evidence at all, unlike a claim that the audit let through. */
const toneOfRow = (state: RowState): Tone => (state === "unchecked" ? "quiet" : toneOf(state));

function checklist(id: string, rows: ChecklistRow[], link: Link): Html {
  // When rows must be left out, those that are still open stay.
  const shown =
    rows.length > MOST_ROWS ? rows.toSorted((a, b) => Number(a.closed) - Number(b.closed)).slice(0, MOST_ROWS) : rows;
  const line = ({ state, name, evidence, claim, proof }: ChecklistRow) => html`<tr>
    <td>${badge(ROW_LABELS[state], toneOfRow(state))} ${proof && badge(proof, toneOf(proof))}</td><th scope="row"><bdi>${clip(name, 200)}</bdi></th>
    <td class="note">${clip(evidence, 300)}</td><td>${claim && link(claim)}</td></tr>`;
  return html`${table("Checklist", ["State", "Item", "Evidence", "Claim"], shown.map(line))}
    ${leftOut(rows.length - shown.length, "rows", `show ${shortId(id)}`)}`;
}

function requestCard(world: World, state: RequestState, open: boolean, link: Link): Html {
  const { request, work, hold, answer, dead } = state;
  const { id, at, actor, body } = request;
  const rows = work.map(({ row }) => row);
  const slices = (Object.keys(ROW_LABELS) as RowState[]).map((each) => ({
    words: ROW_LABELS[each],
    tone: toneOfRow(each),
    count: rows.filter((row) => row.state === each).length,
  }));
  const holder = state.live && hold && !hold.released && hold.take.actor.name;
  return html`<details class="card request" id="${anchorOf(id)}" ${open && "open"}>
    <summary>${statusBadge(statusAt(state, world.now))} <span class="title"><bdi>${clip(body.title, 200)}</bdi></span>
      <span class="note">${rows.length > 0 ? tallyOf(rows) : "question"}</span> ${rows.length > 0 && shareBar(slices)}</summary>
    <p class="note"><span class="id">${shortId(id)}</span> from <bdi>${actor.name}</bdi> to <bdi>${body.to ?? "anyone"}</bdi>,
      ${time(at)}${holder && html`; held by <bdi>${holder}</bdi>`}${body.due && html`; due ${time(body.due)}`}${dead && `; not delivered: ${dead}`}</p>
    ${body.description && html`<p>${body.description}</p>`}
    ${answer && html`<p><bdi>${answer.actor.name}</bdi> answered: ${answer.body.text}</p>`}
    ${rows.length > 0 && checklist(id, rows, link)}
  </details>`;
}

export function checklists(world: World, requests: Entry<"request">[], link: Link): Section {
  const total = REQUEST_STATUSES.reduce(
    (sum, status) => sum + world.records.count(requestsView, world.policy, status),
    0,
  );
  const states = requests.map((request) => requestState(world, request));
  const opened = states.filter(({ live, work }) => live && work.length > 1).slice(0, OPENED);
  const cards = states.map((state) => requestCard(world, state, opened.includes(state), link));
  const omitted = total - requests.length;
  return {
    id: "checklists",
    title: "Checklists",
    body:
      total > 0
        ? html`${cards}${leftOut(omitted, "older requests", "log --type request")}`
        : nothing("No requests yet."),
    omitted: { requests: omitted },
  };
}
