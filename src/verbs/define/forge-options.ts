import { FORGE_NAMES } from "../../forges/all.js";
import { choice, text } from "./options.js";

/** Each is needed only where the CI job and the remote's address do not say. */
export const FORGE = {
  forge: choice("name", FORGE_NAMES, "the kind of forge", { on: ["cli", "library"] }),
  api: text("url", "the address of the forge's API", { on: ["cli", "library"] }),
  repo: text("owner/name", "the repository there", { on: ["cli", "library"] }),
};
