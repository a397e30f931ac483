import { defineConfig } from "vitest/config";

// The limits only catch a hang: tests start real processes, and speed is measured in bench/.
const shared = {
  globalSetup: ["test/support/build.js", "test/support/own-path.js"],
  testTimeout: 180_000,
  hookTimeout: 180_000,
  isolate: false,
};

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      { test: { ...shared, name: "main", include: ["test/**/*.test.js"], exclude: ["test/integration/**"] } },
      { test: { ...shared, name: "integration", include: ["test/integration/**/*.test.js"] } },
    ],
  },
});
