// What the page can ask for and do. Each call opens the clone afresh, as a command would.

import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { readableLines } from "../agents/transcript.js";
import { badInput, refused, toLoopError } from "../errors.js";
import { keptOutput } from "../evidence/output.js";
import { readLog } from "../morning/log.js";
import type { Choice, Outcome } from "../morning/model.js";
import { branchesOf, outlookOf } from "../morning/outlook.js";
import { resourcesOf } from "../morning/resources.js";
import { digestOf } from "../records/record.js";
import { isObject } from "../records/validate.js";
import { DECISIONS } from "../rules/run/decisions.js";
import { activitiesIn } from "../runner/activity.js";
import { read } from "../session/read.js";
import { type Session, withSession } from "../session/session.js";
import { clip } from "../text/plain.js";
import { redact } from "../text/secrets.js";
import { documentOf } from "./document.js";
import type { Problem, Pulse } from "./views/boot.js";

/** The verbs' own functions. */
export interface Actions {
  decide(session: Session, id: string, choice: Choice): Promise<Outcome>;
  request(session: Session, wanted: { title: string; description?: string }): Promise<{ id: string }>;
}

export interface PageOptions {
  project: string;
  /** Merged work is listed if it landed since then. */
  since: string;
  /** Undefined for an agent, who is not shown exams either. */
  actions?: Actions;
}

const MOST_OUTPUT_BYTES = 2 * 1024 * 1024;
const MOST_OUTPUT_LINES = 50_000;
const MOST_BODY_BYTES = 256 * 1024;
const [ID, OID] = ["[0-9a-f]{4,64}", "[0-9a-f]{40,64}"];
const STATUSES = { 1: 409, 2: 400, 3: 500 } as const;

export function routesFor(caller: Session, { project, since, actions }: PageOptions) {
  const { dir, env, as, files, signal } = caller;
  const onProgress = (line: string) => /^(warning|hint):/.test(line) && caller.say(line);
  const open = <T>(use: (session: Session) => T | Promise<T>) =>
    withSession(dir, { env, as, files, signal, onProgress }, use);
  const look = <T>(use: (resources: ReturnType<typeof resourcesOf>) => T | Promise<T>) =>
    open(async (session) => {
      const world = await read(session);
      return use(
        resourcesOf({ world, session, outlook: await outlookOf(session, world) }, since, actions !== undefined),
      );
    });

  // One at a time, so that each decision meets the work as the one before left it.
  let latest: Promise<unknown> = Promise.resolve();
  const act = <T>(use: (session: Session, actions: Actions) => Promise<T>): Promise<T> => {
    if (!actions)
      throw refused(
        "agents-page",
        "this page was started from an agent's shell, so it decides nothing",
        "ask a person to run: git loop web",
      );
    const result = latest.then(() => open((session) => use(session, actions)));
    latest = result.catch(() => {});
    return result;
  };

  const routes = new Hono();
  routes.onError((thrown, c) => {
    const { code, message, hint, exitCode } = toLoopError(thrown);
    const error: Problem = { code, message: redact(message, env), hint: redact(hint, env) };
    return c.json({ error }, STATUSES[exitCode]);
  });
  routes.post(
    "*",
    bodyLimit({
      maxSize: MOST_BODY_BYTES,
      onError() {
        throw badInput("too-long", "that is more than 256 kB of text", "shorten it");
      },
    }),
  );
  routes.get("/", async (c) => {
    // Where the clone cannot be read, the page itself says why.
    const pulse = await open(pulseOf).catch(() => undefined);
    const boot = { project, canAct: actions !== undefined, version: pulse?.version };
    return c.html(documentOf(boot, "This page needs scripts. git loop report writes one that does not."));
  });
  routes.get("/pulse", async (c) => c.json(await open(pulseOf)));
  routes.get("/night", async (c) => c.json(await look(({ night }) => night())));
  routes.get("/claims", async (c) => c.json(await look(async ({ claims, night }) => claims(await night()))));
  routes.get("/tracks", async (c) => c.json(await look(({ tracks }) => tracks())));
  routes.get("/facts", async (c) => c.json(await look(({ facts }) => facts())));
  routes.get("/request/:id", async (c) => c.json(await look(({ request }) => request(c.req.param("id")))));
  routes.get(`/diff/:id{${ID}}/:base{${OID}}/:commit{${OID}}`, async (c) => {
    const { id = "", base = "", commit = "" } = c.req.param() as Record<string, string>;
    return c.json(await look(({ diff }) => diff(id, { base, commit })));
  });
  routes.get("/log/:id{[0-9a-f]{64}}/:from{[0-9]{1,15}}", (c) =>
    c.json(readLog(caller.repo, c.req.param("id"), Number(c.req.param("from")), MOST_OUTPUT_BYTES)),
  );
  routes.get("/output/:digest{[0-9a-f]{64}}", (c) =>
    c.json({ lines: readableLines((keptOutput(caller.repo, c.req.param("digest")) ?? []).slice(-MOST_OUTPUT_LINES)) }),
  );
  routes.post("/request/:id", async (c) => {
    const { decision = "", seen, text } = await textsIn(c.req);
    if (!Object.hasOwn(DECISIONS, decision) || !seen)
      throw badInput("usage", "a decision needs its name, and the work as it was seen", "reload the page");
    const choice = { decision: decision as Choice["decision"], seen, text };
    return c.json(await act((session, { decide }) => decide(session, c.req.param("id"), choice)));
  });
  routes.post("/request", async (c) => {
    const { title = "", description } = await textsIn(c.req);
    const { id } = await act((session, { request }) => request(session, { title, description }));
    return c.json({ id });
  });
  return { routes, finished: () => latest };
}

async function textsIn(request: { json(): Promise<unknown> }): Promise<Record<string, string | undefined>> {
  const body = await request.json().catch(() => undefined);
  if (isObject(body) && Object.values(body).every((value) => typeof value === "string"))
    return body as Record<string, string>;
  throw badInput("usage", "an action is a JSON object of texts", "reload the page");
}

async function pulseOf(session: Session): Promise<Pulse> {
  const { repo, ledger } = session;
  // Before the records are read, so that the version is never newer than what is then shown.
  const [tip, activities] = [ledger.tip(), [...(activitiesIn(repo) ?? [])]];
  const world = await read(session);
  // Leases lapse and facts expire with no new record.
  const minute = Math.floor(world.now.getTime() / 60_000);
  const lastLine = (id: string) => readLog(repo, id, 0, 8192).lines.findLast((line) => line.trim());
  return {
    version: digestOf(JSON.stringify([tip, activities, branchesOf(session, world), minute])),
    saying: Object.fromEntries(
      activities.flatMap(([id, { stage }]) => (stage === "working" ? [[id, clip(lastLine(id) ?? "", 200)]] : [])),
    ),
  };
}
