import { gitea } from "./gitea/forge.js";
import { github } from "./github/forge.js";
import { gitlab } from "./gitlab/forge.js";

/** Some runners set an earlier forge's variables too, so the last of these that knows a CI job counts. */
export const FORGES = { github, gitlab, gitea };

export type ForgeName = keyof typeof FORGES;

export const FORGE_NAMES = Object.keys(FORGES) as ForgeName[];
