import { entityMark } from "./marks.js";
import type { Entry } from "./record.js";

export const entityKey = (entity: string): string => `entity:${entityMark(entity)}`;
export const aliasKey = (entity: string): string => `alias:${entityMark(entity)}`;
export const replacesKey = (id: string): string => `replaces:${id}`;
export const becauseKey = (id: string): string => `because:${id}`;

export const replacedIds = ({ body }: Entry<"observation">): string[] => Object.values(body.replaces ?? {}).flat();

export function entityKeysOf(entry: Entry<"observation" | "correction">): string[] {
  if (entry.type === "correction") return [entityKey(entry.body.entity)];
  const { entity, alias, because } = entry.body;
  return [
    entityKey(entity),
    ...(alias ? [aliasKey(entity), aliasKey(alias)] : []),
    ...(because ? [becauseKey(because)] : []),
    ...replacedIds(entry).map(replacesKey),
  ];
}
