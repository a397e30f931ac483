// Facts: each value, who wrote it and why, and what it beat.

import type { FactField, Facts } from "../../morning/ledger-model.js";
import type { Staleness } from "../../rules/facts/fact.js";
import { clip, listOf, shellWord } from "../../text/plain.js";
import { type Navigation, Opening } from "./opening.js";
import { Badge, Empty, LeftOut, LinkTo, Notes, StatusBadge, Table, Text, Time } from "./parts.js";

const STALE: Record<Staleness, string> = {
  expired: "it expired",
  "paths-changed": "its files changed",
  "claim-failed": "its claim failed",
  "claim-withdrawn": "its claim was withdrawn",
};

const fieldCells = ({ name, value, contested, stale, by, at, notes, because, beat }: FactField) => [
  <b>
    <Text>{name}</Text>
  </b>,
  <>
    {value === undefined ? (
      <i>cleared</i>
    ) : (
      <code>
        <Text>{value}</Text>
      </code>
    )}{" "}
    {contested && <Badge tone="warn">contested</Badge>} {stale && <Badge tone="warn">{`stale: ${STALE[stale]}`}</Badge>}
  </>,
  <>
    <Text>{by}</Text>{" "}
    <span class="note">
      <Time at={at} />
    </span>
    <Notes lines={notes} />
    {because && (
      <div class="note">
        because of <LinkTo view="claims" item={because.id} />{" "}
        {because.status && <StatusBadge status={because.status} />}
      </div>
    )}
  </>,
  <Notes lines={beat} />,
];

const Summary = ({ entity, fields }: Facts["entities"][number]) => (
  <>
    <span class="title">
      <Text>{entity}</Text> {fields.some(({ contested }) => contested) && <Badge tone="warn">contested</Badge>}{" "}
      {fields.some(({ stale }) => stale) && <Badge tone="warn">stale</Badge>}
    </span>
    <span class="note">
      <Text>{clip(listOf(fields.map(({ name }) => name)), 80)}</Text>
    </span>
  </>
);

export const FactsView = ({ facts: { entities, more }, navigation }: { facts: Facts; navigation?: Navigation }) => (
  <div class="column wide">
    <h1 tabIndex={-1}>Facts</h1>
    {entities.length === 0 ? (
      <Empty>No facts yet.</Empty>
    ) : (
      <ol class="card openings">
        {entities.map((each) => (
          <li key={each.entity}>
            <Opening item={each.entity} navigation={navigation} summary={<Summary {...each} />}>
              {() => (
                <>
                  {each.aliases.length > 0 && <Notes lines={[`Also known as ${listOf(each.aliases)}.`]} />}
                  <Table headings={["Field", "Value", "From", "What it beat"]} rows={each.fields.map(fieldCells)} />
                  <LeftOut count={each.more} noun="fields" command={`git loop blame ${shellWord(each.entity)}`} />
                </>
              )}
            </Opening>
          </li>
        ))}
      </ol>
    )}
    <LeftOut count={more} noun="older entities" command="git loop query TYPE" />
  </div>
);
