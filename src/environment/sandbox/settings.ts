// Two files that tools need hold credentials among their settings. The sandbox gets copies without those.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { existing } from "../../evidence/paths.js";
import { runGit, splitNul, withoutRepositoryVariables } from "../../git/run.js";
import type { Environment } from "../../text/secrets.js";
import { homeOf } from "./secrets.js";

export const HAS_LOGIN = /https?:\/\/[^/\s]*@/;
const GIT_KEPT = /^(user\.(name|email)|(init|safe|protocol|url|filter\.lfs)\..*|https?\.(.*\.)?(proxy|sslca\w+))$/;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** As a file of git's settings has it. */
export function gitSetting(key: string, value: string): string {
  const [, section, inner, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
  return `[${section}${inner ? ` ${quoted(inner)}` : ""}]\n${name} = ${quoted(value)}\n`;
}

function gitSettings(env: Environment): string {
  const context = { cwd: "/", env: withoutRepositoryVariables(env) };
  return splitNul(runGit(context, ["config", "--global", "--includes", "-z", "--list"]).stdout.toString())
    .flatMap((entry) => {
      const [key = "", ...value] = entry.split("\n");
      return GIT_KEPT.test(key) && !HAS_LOGIN.test(entry) ? gitSetting(key, value.join("\n")) : [];
    })
    .join("");
}

/** A line that only names a variable stays: the policy's `env` decides about that. */
const npmSettings = (env: Environment): string =>
  existing([join(homeOf(env), ".npmrc")])
    .flatMap((file) => readFileSync(file, "utf8").split("\n"))
    .filter(
      (line) =>
        /=\s*"?\$\{\w+\??\}"?\s*$/.test(line) || !(/_auth|_password|\bkey\s*=/i.test(line) || HAS_LOGIN.test(line)),
    )
    .join("\n");

export const cleanSettings = (env: Environment): Map<string, string> =>
  new Map([
    [".gitconfig", gitSettings(env)],
    [".npmrc", npmSettings(env)],
  ]);
