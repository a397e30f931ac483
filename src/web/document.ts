// The one HTML document of the page and the report. It needs no other file.

import { createHash } from "node:crypto";
import { h, type VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { SCRIPT, STYLE } from "../generated/page.js";
import { plain, plainJson } from "../text/plain.js";
import type { Boot } from "./views/boot.js";

const hashOf = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

/** Even markup that got into the page could run nothing, load nothing, and send nothing to anyone else. */
export const contentPolicy = (isLive: boolean): string =>
  `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; img-src data:; ` +
  `${isLive ? "connect-src 'self'; " : ""}base-uri 'none'; form-action 'none'`;

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E%3Ccircle cx='8' cy='8' r='5.5' fill='none' stroke='%233b6fe0' stroke-width='3'/%3E%3C/svg%3E";

/** `withoutScripts` is what a browser that runs none shows. */
export function documentOf(boot: Boot, withoutScripts: VNode | string): string {
  const own = (source: string) => ({ dangerouslySetInnerHTML: { __html: source } });
  const head = [
    h("meta", { charset: "utf-8" }),
    h("meta", { "http-equiv": "Content-Security-Policy", content: contentPolicy(!boot.report) }),
    h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    h("title", {}, `${plain(boot.project)}: git loop`),
    h("link", { rel: "icon", href: ICON }),
    h("style", own(STYLE)),
  ];
  const body = [
    h("div", { id: "page" }),
    h("noscript", {}, withoutScripts),
    h("script", { id: "boot", type: "application/json", ...own(plainJson(boot).replaceAll("<", "\\u003c")) }),
    h("script", own(SCRIPT)),
  ];
  return `<!doctype html>${renderToString(h("html", { lang: "en" }, h("head", {}, head), h("body", {}, body)))}\n`;
}
