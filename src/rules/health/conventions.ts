// Which sentences of an agent's instructions still earn their place.

import type { Actor, Config } from "../../generated/types.js";
import type { Policy } from "../../policy/policy.js";
import { identityKey } from "../../records/keys.js";
import type { Entry } from "../../records/record.js";
import { sha256 } from "../../records/record.js";
import { compareText, fold, shortId } from "../../text/plain.js";
import { isAuthentic } from "../actors.js";
import { betaQuantile } from "../trust/beta.js";
import type { World } from "../world.js";
import type { Rate } from "./rate.js";
import { addTo, noRate } from "./rate.js";

export type Convention = keyof NonNullable<NonNullable<Config["identity"]>["conventions"]>;

export interface ConventionRates {
  convention: Convention;
  model: string;
  /** How often it was kept by those whose instructions had its sentence, and by those whose had not. */
  told: Rate;
  untold: Rate;
  canGo: boolean;
}

/** Wrapping a sentence, quoting it or making it bold leaves it the same. */
const wordsOf = (text: string): string =>
  ` ${fold(text)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;
const markOf = (sentence: string): string => shortId(sha256(wordsOf(sentence)));

export function toldBy({ config }: Policy, instructions: readonly string[]): Record<string, boolean> | undefined {
  const sentences = Object.values(config.identity?.conventions ?? {});
  if (sentences.length === 0) return undefined;
  const texts = instructions.map(wordsOf);
  return Object.fromEntries(
    sentences.map((sentence) => [markOf(sentence), texts.some((text) => text.includes(wordsOf(sentence)))]),
  );
}

/** How much more often it may be broken untold, and the most that breaking it when told can excuse. */
const MARGIN = 0.05;

export class Meter {
  private readonly rows = new Map<string, ConventionRates>();
  private readonly identities = new Map<string, Entry<"identity">[]>();

  constructor(private readonly world: World) {}

  count(actor: Actor, convention: Convention, kept: boolean): void {
    const { model } = actor;
    const sentence = this.world.policy.config.identity?.conventions?.[convention];
    const wasTold = model && sentence ? this.wasTold(actor, markOf(sentence)) : undefined;
    if (!model || wasTold === undefined) return;
    const key = `${convention} ${fold(model)}`;
    const row = this.rows.get(key) ?? { convention, model, told: noRate(), untold: noRate(), canGo: false };
    this.rows.set(key, row);
    addTo(row[wasTold ? "told" : "untold"], kept);
  }

  read(): ConventionRates[] {
    return [...this.rows]
      .sort(([a], [b]) => compareText(a, b))
      .map(([, row]) => {
        const { count, of } = row.untold;
        const brokenAtMost = betaQuantile(0.95, of - count + 1, count + 1);
        return { ...row, canGo: brokenAtMost <= Math.min(1 - (row.told.rate ?? 1), MARGIN) + MARGIN };
      });
  }

  /** One identity is one text, so a later record of it answers for earlier work too. */
  private wasTold(actor: Actor, mark: string): boolean | undefined {
    const { records, policy } = this.world;
    const key = identityKey(actor);
    const known = this.identities.get(key) ?? records.find(key, "identity").filter((each) => isAuthentic(policy, each));
    this.identities.set(key, known);
    return known.map(({ body }) => body.told?.[mark]).find((told) => told !== undefined);
  }
}
