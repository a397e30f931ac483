import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Serves on loopback until the test ends, and returns the address. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Answers one request for a sandbox's repositories through git's own HTTP backend. */
export async function serveGit(box, request, response) {
  const url = new URL(request.url, "http://localhost");
  const backend = spawn("git", ["http-backend"], {
    env: {
      ...box.env,
      GIT_PROJECT_ROOT: box.dir,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "someone",
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    },
  });
  request.pipe(backend.stdin.on("error", () => {}));
  const output = await buffer(backend.stdout);
  const split = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, split).toString().split("\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}

/** The password of a request's basic authentication. */
export const passwordOf = ({ headers }) => atob(headers.authorization?.split(" ")[1] ?? "").split(":")[1];

export const gitServer = (box, token) =>
  listen((request, response) =>
    token && passwordOf(request) !== token
      ? response.writeHead(401, { "www-authenticate": "Basic" }).end()
      : serveGit(box, request, response),
  );
