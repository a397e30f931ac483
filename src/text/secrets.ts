import { TOKEN_SHAPES } from "../generated/token-shapes.js";

export type Environment = Readonly<Record<string, string | undefined>>;

type Shape = readonly [kind: string, shape: RegExp, shortest?: number];

/** What secretlint lacks, or knows only at today's exact length. A token may follow an underscore, as in a test's name. */
const SHAPES: Shape[] = [
  ["a GitHub token", /(?<![A-Za-z\d])(gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{22,})/g],
  ["a GitLab token", /(?<![A-Za-z\d])gl(pat|ptt|rt|dt|cbt|oas|ft|agent)-[\w-]{20,}(\.\w+)*/g],
  ["an AWS access key", /(?<![A-Za-z\d])(AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/g],
  ["an AWS secret key", /(secret_?access_?key|aws_?secret_?key|aws_?session_?token)["'\s:=>]{1,8}[A-Z\d/+]{40,}=*/gi],
  ["an Azure key", /(Account|SharedAccess)Key=[A-Za-z\d/+]{40,}=*/g],
  ["a Slack token", /(?<![A-Za-z\d])xox[abeprs]-[A-Za-z\d-]{10,}|hooks\.slack\.com\/services\/[\w/]{20,}/g],
  ["a Discord webhook", /discord(app)?\.com\/api\/webhooks\/\d+\/[\w-]{30,}/g],
  [
    "an API key",
    /(?<![A-Za-z\d])((sk-(ant|proj|svcacct|admin|or-v1)|GOCSPX)-[\w-]{20,}|(sk-|whsec_|do[opr]_v1_)[A-Za-z\d]{32,}|[sr]k_live_[A-Za-z\d]{16,}|(AIza|ya29\.)[\w-]{35,})/g,
  ],
  [
    "a package registry token",
    /(?<![A-Za-z\d])(npm_[A-Za-z\d]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z\d]{34}|_authToken=[\w+/=.-]{20,})/g,
  ],
  ["a JSON web token", /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/g],
  [
    "a private key",
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY( BLOCK)?-----(.{0,16000}?(?=-----|$))?|AGE-SECRET-KEY-1[A-Z\d]{58}/gs,
  ],
  // A password that repeats the user's name is a stock one, as in postgres:postgres@db.
  [
    "a password in a URL",
    /:\/\/([^\s:/@]{0,200}):(?![$<{*]|\[redacted\]@|\1@)[^\s/@]{3,2000}@(?!localhost\b|127\.0\.0\.1\b)/g,
  ],
  ["a bearer token", /\bAuthorization["']?: ?["']?(Bearer|Basic|token) [\w.~+/=-]{16,}/gi],
  [
    "a secret variable's value",
    /(?<=(SECRET|TOKEN|PASSWORD|(API|SECRET)_KEY)=["']?)(?=[\w+-]{0,99}\d)(?=[\w+-]{0,99}[a-z])(?=[\w+-]{0,99}[A-Z])[\w+-]{16}[\w+/=-]*/g,
  ],
];

/** Some also match a short name, such as xapp-status-applet. */
const VENDORS = TOKEN_SHAPES.map(([vendor, shape]): Shape => [`a token for ${vendor}`, shape, 28]);

/** Compiling a pattern costs more than running it, and most text in a record is words or an id. */
function shapesFor(text: string): Shape[] {
  if (/^[\da-f]*$/.test(text)) return [];
  if (/\S{28}/.test(text)) return [...SHAPES, ...VENDORS];
  return /\S{15}|:\/\/|-----/.test(text) ? SHAPES : [];
}

const SECRET_NAME = /TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PAT|PASS|AUTH|JWT)$/i;

export const isSecretName = (name: string): boolean => SECRET_NAME.test(name);

/** "postgres" or "changeme". Letters picked at random run longer, or cannot be spoken. */
const isWord = (value: string): boolean =>
  /^([A-Z]?[a-z]+|[A-Z]+)$/.test(value) && value.length <= 13 && !/[^aeiouy]{5}/i.test(value);

/** Short values, words, numbers and paths appear in honest text too often to be treated as secrets. Longest first. */
function secretValues(env: Environment): [name: string, value: string][] {
  return Object.entries(env)
    .flatMap(([name, value]): [string, string][] =>
      value && value.length >= 8 && isSecretName(name) && !/^(\d+|\/[\w.-]+\/[\w./-]*)$/.test(value) && !isWord(value)
        ? [[name, value]]
        : [],
    )
    .sort(([, a], [, b]) => b.length - a.length);
}

/** Makes a test that says what kind of credential a text holds, without repeating it. */
export function credentialFinder(env: Environment): (text: string) => string | undefined {
  const values = secretValues(env);
  return (text) => {
    const variable = values.find(([, value]) => text.includes(value));
    if (variable) return `the value of $${variable[0]}`;
    return shapesFor(text).find(([, shape, shortest = 0]) =>
      text.match(shape)?.some(({ length }) => length >= shortest),
    )?.[0];
  };
}

const MASK = "[redacted]";

/** As `redact`, for many texts. */
export function redactor(env: Environment): (text: string) => string {
  const values = secretValues(env);
  return (text) => {
    const withoutValues = values.reduce((rest, [, value]) => rest.replaceAll(value, MASK), text);
    return shapesFor(withoutValues).reduce(
      (rest, [, shape, shortest = 0]) => rest.replace(shape, (found) => (found.length >= shortest ? MASK : found)),
      withoutValues,
    );
  };
}

export const redact = (text: string, env: Environment): string => redactor(env)(text);

/** A copy of a JSON value with the credentials in all its strings masked. */
export function redactAll<T>(value: T, env: Environment): T {
  const mask = redactor(env);
  const copy = (item: unknown): unknown => {
    if (typeof item === "string") return mask(item);
    if (Array.isArray(item)) return item.map(copy);
    if (typeof item !== "object" || item === null) return item;
    return Object.fromEntries(Object.entries(item).map(([name, inner]) => [mask(name), copy(inner)]));
  };
  return copy(value) as T;
}
