import { badInput } from "../../errors.js";
import type { Environment } from "../../text/secrets.js";

/** Node's own `fetch` ignores the proxy variables. These are the ones that git obeys, in its order. */
export async function fetcherFor(url: string, env: Environment): Promise<typeof fetch> {
  const names = [
    ...(url.startsWith("https:") ? ["https_proxy", "HTTPS_PROXY"] : ["http_proxy"]),
    "all_proxy",
    "ALL_PROXY",
  ];
  const name = names.find((each) => env[each]);
  if (!name || isExempt(url, env)) return fetch;
  const proxy = String(env[name]).replace(/^(?!\w+:\/\/)/, "http://");
  // A SOCKS proxy is left to git.
  if (!/^https?:/.test(proxy)) return fetch;
  if (!URL.canParse(proxy)) throw badInput("bad-proxy", `${name} is not an address`, "give it as http://HOST:PORT");
  const { ProxyAgent, fetch: fetchBy } = await import("undici");
  const dispatcher = new ProxyAgent(proxy);
  return ((address: string, options: object) =>
    fetchBy(address, { ...options, dispatcher })) as unknown as typeof fetch;
}

/** `no_proxy` lists hosts and whole domains, or is `*`. */
function isExempt(url: string, env: Environment): boolean {
  const host = `.${new URL(url).hostname.replace(/^\[|\]$/g, "")}`;
  const entries = (env.no_proxy ?? env.NO_PROXY ?? "").toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => entry === "*" || host.endsWith(entry.replace(/^\.?/, ".")));
}
