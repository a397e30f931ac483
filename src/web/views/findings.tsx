// What the checks found: failing tests, with what each said.

import type { FailingTest, Finding } from "../../morning/model.js";
import { Text } from "./parts.js";

export const Tests = ({ tests }: { tests: FailingTest[] }) => (
  <ul class="tests">
    {tests.map(({ name, message }) => (
      <li>
        <b>
          <Text>{name}</Text>
        </b>
        {message && (
          <samp>
            <Text>{message}</Text>
          </samp>
        )}
      </li>
    ))}
  </ul>
);

export const FindingView = ({ finding: { message, tests, excerpt = [] } }: { finding: Finding }) => (
  <div class="finding">
    <Text>{message}</Text>
    {tests.length > 0 && <Tests tests={tests} />}
    {excerpt.length > 0 && (
      <pre>
        <Text>{excerpt.join("\n")}</Text>
      </pre>
    )}
  </div>
);
