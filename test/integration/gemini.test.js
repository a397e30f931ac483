import { MODEL_URL } from "./clients/drive.js";
import { clientSuite } from "./clients/suite.js";

const version = "0.72.0";

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { maxAttempts: 1 },
};

clientSuite({
  name: "gemini",
  version,
  spec: `@google/gemini-cli@${version}`,
  model: "gemini-2.5-pro",
  prepare(home, repo) {
    home.write({
      ".gemini/settings.json": JSON.stringify(SETTINGS),
      ".gemini/trustedFolders.json": JSON.stringify({ [repo.dir]: "TRUST_FOLDER" }),
    });
    return { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: "scripted-model" };
  },
  subagent: {
    steps: (errand) => [{ subagent: [...errand, { tool: "complete_task", args: { result: { response: "Done." } } }] }],
    kind: "generalist",
    toldTo: "parent",
  },
  turnHooksOff(home) {
    home.write({ ".gemini/trustedFolders.json": "{}" });
    return {
      command: "env -u GEMINI_CLI_TRUST_WORKSPACE gemini --yolo --skip-trust -m gemini-2.5-pro",
      hint: "trust it",
    };
  },
});
