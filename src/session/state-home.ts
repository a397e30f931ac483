import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "../text/secrets.js";

/** For what must outlast a restart, and lie outside every repository. */
export const stateHome = ({ XDG_STATE_HOME, HOME }: Environment): string =>
  join(XDG_STATE_HOME || join(HOME || homedir(), ".local", "state"), "git-loop");
