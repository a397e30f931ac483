// Shows a resource once it has come, or why it cannot.

import type { ComponentChildren } from "preact";
import type { Resources } from "../views/boot.js";
import { Text } from "../views/parts.js";
import { sentence } from "./notices.js";
import { useResource } from "./server.js";

export function Loaded<Path extends keyof Resources>({
  path,
  children,
}: {
  path: Path;
  children(value: Resources[Path]): ComponentChildren;
}) {
  const answer = useResource(path);
  if (!answer) return <p class="loading note">Loading…</p>;
  if (!answer.problem) return <>{children(answer.value)}</>;
  return (
    <p class="callout warn" role="alert">
      <Text>{sentence(answer.problem.message)}</Text>
      <span class="note">
        <Text>{answer.problem.hint}</Text>
      </span>
    </p>
  );
}
