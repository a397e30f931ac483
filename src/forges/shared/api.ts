// A forge's REST API: pages, rate limits, and errors that never repeat the token.
import { couldNot, type LoopError, messageOf } from "../../errors.js";
import { VERSION } from "../../generated/build.js";
import { clip } from "../../text/plain.js";
import { type Environment, redact } from "../../text/secrets.js";
import { elapsed } from "../../text/time.js";
import { fetcherFor } from "./proxy.js";

export interface ApiOptions {
  /** Such as `https://api.github.com`. */
  base: string;
  token: string | undefined;
  /** What the token must be allowed to do, for when it is refused. */
  needs: string;
  env: Environment;
  now(): Date;
  sleep(ms: number): Promise<unknown>;
  say(line: string): void;
  signal?: AbortSignal;
  /** Gives the token as it is now, for a login that expires. */
  renew?(): Promise<string | undefined>;
}

export interface Reply {
  /** 0 when none came. */
  status: number;
  headers: Headers;
  text: string;
}

type Method = "GET" | "POST" | "PATCH" | "PUT";

const ATTEMPTS = 4;
const REPLY_MS = 30_000;
const LONGEST_WAIT_MS = 300_000;
const MAX_PAGES = 300;
const MAX_TAGGED = 1000;

export class Api {
  /** How many calls have been sent. */
  calls = 0;
  /** The forge's clock at its latest reply, in milliseconds. */
  clock = Number.NaN;
  token: string | undefined;
  /** By path. GitHub does not count a reply against the limit if it only says that nothing has changed. */
  private readonly tagged = new Map<string, Reply>();
  private limitedUntil = 0;

  constructor(private readonly options: ApiOptions) {
    this.token = options.token;
  }

  get base(): string {
    return this.options.base;
  }

  /** For finding out what the token may do. It throws only where the forge has not answered that. */
  async probe(method: Method, path: string, body?: object): Promise<Reply> {
    const reply = await this.exchange(method, path, body);
    if (reply.status === 0 || reply.status >= 500) throw this.failure(path, reply);
    return reply;
  }

  /** A file, such as a job's log. Undefined where there is none, or the token may not read it. */
  async file(path: string): Promise<string | undefined> {
    const { status, headers, text } = await this.probe("GET", path);
    const place = status >= 300 && status < 400 && headers.get("location");
    if (place) return this.withoutToken(new URL(place, this.base + path).href);
    return status === 200 ? text : undefined;
  }

  /** What an address outside the API holds for anyone. */
  async withoutToken(url: string): Promise<string | undefined> {
    const { status, text } = await this.fetch(url, { redirect: "follow" });
    return status === 200 ? text : undefined;
  }

  async get<T>(path: string): Promise<T> {
    return this.valueOf(path, await this.exchange("GET", path));
  }

  /** Undefined when the token may not ask this. */
  async getIfAllowed<T>(path: string): Promise<T | undefined> {
    const reply = await this.exchange("GET", path);
    return reply.status === 403 ? undefined : this.valueOf(path, reply);
  }

  /** Undefined when there is no such thing. */
  async find<T>(path: string): Promise<T | undefined> {
    const reply = await this.exchange("GET", path);
    return reply.status === 404 ? undefined : this.valueOf(path, reply);
  }

  /** For a write that does no harm if it is made twice. */
  async set<T>(method: Method, path: string, body: object): Promise<T> {
    return this.valueOf(path, await this.exchange(method, path, body));
  }

  /** Not repeated after an unclear failure, since the first may have worked. */
  async create<T>(path: string, body: object): Promise<T> {
    return this.valueOf(path, await this.exchange("POST", path, body, false));
  }

  async *list<T>(path: string, query: Record<string, string> = {}, field?: string): AsyncIterable<T> {
    for await (const items of this.pages<T>(path, query, field)) yield* items;
  }

  async all<T>(path: string, query: Record<string, string> = {}, field?: string): Promise<T[]> {
    const all: T[] = [];
    for await (const items of this.pages<T>(path, query, field)) all.push(...items);
    return all;
  }

  /**
   * Pages are asked for by number, so that no address in a reply is ever sent the token. `field` holds the items of a
   * list that is wrapped in an object.
   */
  async *pages<T>(path: string, query: Record<string, string> = {}, field?: string): AsyncIterable<T[]> {
    let seen = 0;
    for (let page = 1; page <= MAX_PAGES; page++) {
      const search = new URLSearchParams({ ...query, per_page: "100", page: String(page) });
      const reply = await this.exchange("GET", `${path}?${search}`);
      const value = this.valueOf<T[] & Record<string, T[]>>(path, reply);
      // Gitea gives null for some empty lists.
      const items = (field ? value[field] : value) ?? [];
      yield items;
      seen += items.length;
      // For some lists, Gitea gives only the total.
      if (items.length > 0 && seen < Number(reply.headers.get("x-total-count"))) continue;
      if (!reply.headers.get("x-next-page") && !/rel="next"/.test(reply.headers.get("link") ?? "")) return;
    }
    throw couldNot("forge-failed", `${path} has more than ${MAX_PAGES} pages`, "open a fresh pull request");
  }

  private async exchange(method: Method, path: string, body?: object, repeatable = true): Promise<Reply> {
    const { now, sleep, say, renew } = this.options;
    const usedUp = (ms: number) =>
      couldNot(
        "rate-limited",
        "the forge's rate limit is used up",
        `run it again in ${elapsed(ms)}; the records are safe`,
      );
    // A forge may ban a token that goes on calling.
    if (this.limitedUntil > now().getTime()) throw usedUp(this.limitedUntil - now().getTime());
    for (let attempt = 1; ; attempt++) {
      const reply = await this.send(method, path, body);
      const renewed = reply.status === 401 && attempt === 1 && (await renew?.());
      if (renewed && renewed !== this.token) {
        this.token = renewed;
        continue;
      }
      const limited = rateLimitWait(reply, attempt, now());
      if (limited !== undefined && (limited > LONGEST_WAIT_MS || attempt === ATTEMPTS)) {
        this.limitedUntil = now().getTime() + limited;
        throw usedUp(limited);
      }
      // GitLab answers 409 while another status is being set on the commit.
      const passing = repeatable && (reply.status === 0 || reply.status === 409 || reply.status >= 500);
      if (limited === undefined && (!passing || attempt === ATTEMPTS)) return reply;
      if (limited !== undefined) say(`the forge's rate limit is reached: waiting ${elapsed(limited)}`);
      await sleep(limited ?? 500 * 2 ** attempt);
    }
  }

  private async send(method: Method, path: string, body?: object): Promise<Reply> {
    const { token, base } = this;
    const earlier = method === "GET" ? this.tagged.get(path) : undefined;
    this.calls++;
    const reply = await this.fetch(base + path, {
      method,
      headers: {
        accept: "application/json",
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
        ...(earlier && { "if-none-match": earlier.headers.get("etag") ?? "" }),
      },
      body: body && JSON.stringify(body),
      // Following one would turn a POST into a GET, which succeeds and posts nothing.
      redirect: "manual",
    });
    this.clock = Date.parse(reply.headers.get("date") ?? "");
    const known = earlier && reply.status === 304 ? earlier : reply;
    if (method !== "GET") return known;
    this.tagged.delete(path);
    if (known.status === 200 && known.headers.has("etag")) this.tagged.set(path, known);
    const [oldest = ""] = this.tagged.keys();
    if (this.tagged.size > MAX_TAGGED) this.tagged.delete(oldest);
    return known;
  }

  private async fetch(url: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Reply> {
    const { env, signal } = this.options;
    const fetch = await fetcherFor(url, env);
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(new Error("no answer in time")), REPLY_MS);
    try {
      const response = await fetch(url, {
        ...init,
        headers: { "user-agent": `git-loop/${VERSION}`, ...init.headers },
        signal: AbortSignal.any([late.signal, ...(signal ? [signal] : [])]),
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      return { status: 0, headers: new Headers(), text: messageOf((error as Error).cause ?? error) };
    } finally {
      clearTimeout(timer);
    }
  }

  private valueOf<T>(path: string, reply: Reply): T {
    if (reply.status < 200 || reply.status >= 300) throw this.failure(path, reply);
    try {
      return JSON.parse(reply.text);
    } catch {
      throw couldNot("forge-failed", `${this.options.base}${path} did not answer with JSON`, "check --api");
    }
  }

  private failure(path: string, { status, text }: Reply): LoopError {
    const { base, needs } = this.options;
    const { token } = this;
    const said = clip(redact(token ? text.replaceAll(token, "[redacted]") : text, {}).trim(), 300);
    const message = `${base}${path} answered ${status}${said && `: ${said}`}`;
    if (status === 0) return couldNot("unreachable", `cannot reach ${base}: ${said}`, "check --api and the network");
    if (status === 401 || status === 403) return couldNot("unauthorized", message, `the token needs ${needs}`);
    if (status === 404 || status < 400) {
      return couldNot(
        "not-found",
        message,
        "check --api, --repo and any number, and that the token can see the repository",
      );
    }
    return couldNot("forge-failed", message, "run it again; the records are safe");
  }
}

/** How long the reply asks us to wait, or undefined when it is not about a rate limit. */
function rateLimitWait({ status, headers, text }: Reply, attempt: number, now: Date): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const header = (name: string) => headers.get(`x-${name}`) ?? headers.get(name);
  const after = header("retry-after");
  const usedUp = header("ratelimit-remaining") === "0";
  if (status === 403 && after === null && !usedUp && !/rate limit/i.test(text)) return undefined;
  const reset = usedUp ? header("ratelimit-reset") : null;
  const asked = after ? Number(after) * 1000 : reset ? Number(reset) * 1000 - now.getTime() : Number.NaN;
  return Number.isNaN(asked) ? 60_000 * 2 ** (attempt - 1) : Math.max(asked, 1000);
}
