// Spots commands that cannot fail. It reads only the shell's list operators, and gives anything else the benefit of the
// doubt: it stops a lazy "echo ok", not a determined cheat.

const TOKEN =
  /#[^\n]*|&&|\|\||\|&?|[;\n(){}]|(?:\d*[<>]&|&>|\$\{[^}]*\}|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()])+|&/gs;
const ALWAYS_TRUE = /^(\/(usr\/)?bin\/)?(true|:|echo|printf|pwd|date|whoami|cd|export|set)$/;
const TOO_CLEVER = /^(if|for|while|until|case|function|trap|eval|source|\.|exec|!)$|<<|`|\$$/;
/** Each level of brackets is read again, so their number is bounded. */
const MAX_BRACKETS = 64;

/** Whether the command exits 0 whatever the state of the code, under `bash -o pipefail`. */
export function cannotFail(command: string): boolean {
  const tokens = (command.match(TOKEN) ?? []).filter((token) => !token.startsWith("#"));
  const startsCommand = (at: number) => at === 0 || /^([;\n({&]|&&|\|\|?)$/.test(tokens[at - 1] ?? "");
  const clever =
    tokens.filter((token) => token === "(" || token === "{").length > MAX_BRACKETS ||
    tokens.some((token, at) => TOO_CLEVER.test(token) && (startsCommand(at) || /<<|`|\$$/.test(token)));
  return clever ? /\|\|\s*(true|:)\s*$/.test(command) && !/\bexit\b/.test(command) : listCannotFail(tokens);
}

function listCannotFail(tokens: string[]): boolean {
  const commands = split(tokens, /^[;\n&]$/).filter(({ part }) => part.length > 0);
  const earlier = commands.slice(0, -1).map(({ part }) => part);
  const last = commands.at(-1);
  if (!last) return true;
  if (earlier.some(mayExitWithError)) return false;
  if (stopsOnError(tokens) && earlier.some((part) => !chainCannotFail(part))) return false;
  return last.after === "&" || chainCannotFail(last.part);
}

const mayExitWithError = (tokens: string[]): boolean =>
  tokens.some((word, at) => word === "exit" && tokens[at + 1] !== "0");

const stopsOnError = (tokens: string[]): boolean =>
  tokens.includes("set") && tokens.some((word) => /^-\w*e|^errexit$/.test(word));

/** `a && b || c`, which groups from the left. */
function chainCannotFail(tokens: string[]): boolean {
  let safe = true;
  let operator = "&&";
  for (const { part, after } of split(tokens, /^(&&|\|\|)$/)) {
    const next = split(part, /^\|&?$/).every((stage) => simpleCannotFail(stage.part));
    if (mayExitWithError(part) && !(operator === "||" && safe)) return false;
    safe = operator === "&&" ? safe && next : safe || next;
    operator = after ?? operator;
  }
  return safe;
}

function simpleCannotFail(tokens: string[]): boolean {
  if (/^[({]$/.test(tokens[0] ?? ""))
    return listCannotFail(
      tokens.slice(
        1,
        tokens.findLastIndex((t) => /^[)}]$/.test(t)),
      ),
    );
  const words = tokens.map((token) => token.replace(/^(["'])(.*)\1$/s, "$2"));
  const start = words.findIndex((word) => !/^\w+=|^(env|command|builtin)$/.test(word));
  const [name, first, second] = start < 0 ? [] : words.slice(start);
  if (name === undefined || ALWAYS_TRUE.test(name)) return true;
  if (/^(\/(usr\/)?bin\/)?(ba|da|z)?sh$/.test(name) && first === "-c") return cannotFail(second ?? "");
  return name === "exit" && first === "0";
}

/** Cuts at the separators that are outside all brackets. */
function split(tokens: string[], separator: RegExp): { part: string[]; after?: string }[] {
  const parts: { part: string[]; after?: string }[] = [];
  let part: string[] = [];
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (token === "(" || token === "{") depth++;
    if (token === ")" || token === "}") depth--;
    if (token === "\n" && /^(&&|\|\|?)$/.test(tokens[at - 1] ?? "")) continue;
    if (depth === 0 && separator.test(token)) {
      parts.push({ part, after: token });
      part = [];
    } else part.push(token);
  }
  return [...parts, { part }];
}
