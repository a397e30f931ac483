// Listens on loopback, and lets in only whoever has the page's address.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { codeOf, couldNot } from "../errors.js";
import { sha256 } from "../records/record.js";
import { contentPolicy } from "./document.js";

export interface Server {
  url: string;
  /** An address that leads to the page once. It is for a command line, which other users can read. */
  ticket(): string;
  close(): void;
}

const LOOPBACK = "127.0.0.1";
const TICKET_MS = 60_000;

const secret = (): string => randomBytes(24).toString("base64url");
const isSame = (a: string, b: string): boolean => timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));

const HEADERS = {
  "cache-control": "no-store",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
};

/** The token is in the path and not in a cookie, since a browser sends cookies to every port of a host. */
export async function listen(routes: Hono, port: number, say: (line: string) => void): Promise<Server> {
  const token = secret();
  const policy = `${contentPolicy(true)}; frame-ancestors 'none'`;
  let host = "";
  let ticket: { value: string; until: number; isUsed: boolean } | undefined;

  const app = new Hono({ strict: true });
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries({ ...HEADERS, "content-security-policy": policy }))
      c.header(name, value);
    const refuse = () => c.text("This is not the page's address. Use the one that git loop web printed.\n", 403);
    const [given = "", ...rest] = c.req.path.split("/").slice(1);
    const { host: asked, origin = `http://${host}` } = c.req.header();
    if (asked !== host || origin !== `http://${host}`) return refuse();
    if (ticket && isSame(given, ticket.value)) {
      if (ticket.isUsed) say("warning: the page was opened twice from one link; if that was not you, press Ctrl-C");
      if (ticket.isUsed || performance.now() > ticket.until) return refuse();
      ticket.isUsed = true;
      return c.redirect(`/${token}/`);
    }
    if (!isSame(given, token)) return refuse();
    return rest.length === 0 ? c.redirect(`/${token}/`) : next();
  });
  app.route(`/${token}/`, routes);

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const why = codeOf(error) === "EADDRINUSE" ? "it is in use" : codeOf(error);
    throw couldNot(
      "cannot-listen",
      `cannot listen on port ${port}: ${why}`,
      "leave out --port, and a free one is chosen",
    );
  }
  // A browser leaves port 80 out of its headers, as this does.
  host = new URL(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}`).host;
  return {
    url: `http://${host}/${token}/`,
    ticket() {
      ticket = { value: secret(), until: performance.now() + TICKET_MS, isUsed: false };
      return `http://${host}/${ticket.value}`;
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
