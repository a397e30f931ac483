// Every verb, each loaded only when it is used. scripts/generate.js reads these lines too, for the library.
import type { AnyVerb } from "./define/verb.js";

type Groups = Record<string, Record<string, () => Promise<{ default: AnyVerb }>>>;

/** What `git loop -h` shows: what fits on one screen, in the order in which a newcomer needs it. */
export const EVERYDAY: Groups = {
  "Get started": {
    demo: () => import("./demo.js"),
    init: () => import("./init.js"),
  },
  "In the evening": {
    request: () => import("./request.js"),
    run: () => import("./run.js"),
  },
  "In the morning": {
    web: () => import("./web.js"),
    status: () => import("./status.js"),
    review: () => import("./review.js"),
    show: () => import("./show.js"),
    reply: () => import("./reply.js"),
    drop: () => import("./drop.js"),
    land: () => import("./land.js"),
  },
};

/** `git loop help -a` adds these. */
const MORE: Groups = {
  "Prove work by day": {
    claim: () => import("./claim.js"),
    verify: () => import("./verify.js"),
    gate: () => import("./gate.js"),
    setup: () => import("./setup.js"),
    doctor: () => import("./doctor.js"),
  },
  "See what happened": {
    log: () => import("./log.js"),
    trust: () => import("./trust.js"),
    report: () => import("./report.js"),
    sync: () => import("./sync.js"),
  },
  "More on work": {
    take: () => import("./take.js"),
    context: () => import("./context.js"),
    progress: () => import("./progress.js"),
    release: () => import("./release.js"),
    approve: () => import("./approve.js"),
    cancel: () => import("./cancel.js"),
    wait: () => import("./wait.js"),
    withdraw: () => import("./withdraw.js"),
  },
  Facts: {
    set: () => import("./set.js"),
    get: () => import("./get.js"),
    query: () => import("./query.js"),
    blame: () => import("./blame.js"),
    correct: () => import("./correct.js"),
    alias: () => import("./alias.js"),
  },
  "Health and identity": {
    health: () => import("./health.js"),
    lint: () => import("./lint.js"),
    identity: () => import("./identity.js"),
    keygen: () => import("./keygen.js"),
    import: () => import("./import.js"),
  },
  Records: {
    add: () => import("./add.js"),
    export: () => import("./export.js"),
    files: () => import("./files.js"),
    fsck: () => import("./fsck.js"),
    erase: () => import("./erase.js"),
  },
  "CI and other programs": {
    attest: () => import("./attest.js"),
    bot: () => import("./bot.js"),
    mcp: () => import("./mcp.js"),
    hook: () => import("./hook.js"),
    completion: () => import("./completion.js"),
    uninstall: () => import("./uninstall.js"),
  },
};

const GROUPS: Groups = { ...EVERYDAY, ...MORE };

const LOADERS = new Map(Object.values(GROUPS).flatMap((group) => Object.entries(group)));

export const loadVerb = async (name: string): Promise<AnyVerb | undefined> => (await LOADERS.get(name)?.())?.default;

export const loadVerbs = (loaders = [...LOADERS.values()]): Promise<AnyVerb[]> =>
  Promise.all(loaders.map(async (load) => (await load()).default));

export const loadGroups = (groups = GROUPS): Promise<{ title: string; verbs: AnyVerb[] }[]> =>
  Promise.all(
    Object.entries(groups).map(async ([title, group]) => ({ title, verbs: await loadVerbs(Object.values(group)) })),
  );
