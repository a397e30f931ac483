// The page's frame: its bar, its keys, and the view that the address names.

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Morning } from "../../morning/model.js";
import { plain, shortId } from "../../text/plain.js";
import { type Address, hrefOf, requestHref } from "../views/address.js";
import { requestPath } from "../views/boot.js";
import { ClaimsView } from "../views/claims.js";
import { FactsView } from "../views/facts.js";
import { listsOf, Night } from "../views/night.js";
import { Around, Empty, Field, type Surroundings, Text, Time } from "../views/parts.js";
import { TracksView } from "../views/tracks.js";
import { pending } from "./deciding.js";
import { Dialog } from "./dialog.js";
import { DiffOf } from "./diff.js";
import { moveFocus, useKeys } from "./keys.js";
import { Loaded } from "./loaded.js";
import { address, arrive, go, placeOf } from "./navigation.js";
import { NewRequest } from "./new-request.js";
import { Notices, tell } from "./notices.js";
import { RequestView, Sidebar } from "./request.js";
import { boot, connection, saying, useResource } from "./server.js";
import { useStore } from "./store.js";

const VIEWS = { night: "Night", claims: "Claims", tracks: "Track records", facts: "Facts" };

const KEYS = {
  "j k": "The next or the previous request",
  "Enter u": "Open a request, or go back to the night",
  "1 2 3 4": "A request's diff, exam, history and output",
  "a s r": "Approve and land, send back, or reply",
  "x c": "Drop, or cancel",
  "↓ ↑ Enter": "From a line's number: move, and comment",
  "n /": "Add a request, or search the claims",
};

const TROUBLE = {
  lost: "The page has lost its server, so what you see may be old. It keeps trying. If git loop web has ended, start it again.",
  replaced: "This address is of a git loop web that has ended. Open the one that the new git loop web printed.",
};

const copy = (text: string) =>
  navigator.clipboard.writeText(text).then(
    () => tell({ tone: "good", message: "Copied", detail: text }),
    () => tell({ tone: "bad", message: "The browser did not allow copying", detail: text }),
  );

const has: Surroundings["has"] = (view, item) => {
  const { data } = boot.report ?? {};
  if (!data) return true;
  if (view === "request") return requestPath(item) in data;
  return view === "facts"
    ? data.facts.entities.some(({ entity }) => entity === item)
    : data.claims.items.some(({ id }) => id.startsWith(item));
};

export function App() {
  const here = useStore(address);
  const state = useStore(connection);
  const morning = useResource("night")?.value;
  const [dialog, setDialog] = useState<"new" | "keys">();
  const around = useMemo(
    () => ({ now: boot.report ? undefined : new Date(), has, copy: navigator.clipboard && copy }),
    [morning, here],
  );
  const needed = morning ? morning.waiting.length + morning.asks.length : 0;
  useEffect(() => {
    document.title = `${needed > 0 ? `(${needed}) ` : ""}${plain(boot.project)}: git loop`;
  }, [needed]);
  const rows = "main .row a, main .openings > li > details > summary";
  useKeys({
    j: here.view !== "request" && (() => moveFocus(rows, 1)),
    k: here.view !== "request" && (() => moveFocus(rows, -1)),
    n: boot.canAct && (() => setDialog("new")),
    "?": () => setDialog("keys"),
    "/": here.view === "claims" && (() => document.querySelector<HTMLElement>("input[type=search]")?.focus()),
  });
  return (
    <Around.Provider value={around}>
      <header class="bar">
        <a class="project" href="#/" tabIndex={-1}>
          <Text>{boot.project}</Text>
        </a>
        <nav class="tabs" aria-label="Views">
          {Object.entries(VIEWS).map(([view, label]) => (
            <a
              href={hrefOf({ view })}
              aria-current={view === (here.view === "request" ? "night" : here.view) ? "page" : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
        <span class={`note state ${boot.report ? "quiet" : state === "live" ? "good" : "bad"}`}>
          {boot.report ? (
            <Time at={boot.report.at} />
          ) : state !== "live" ? (
            "Not connected"
          ) : boot.canAct ? (
            "Live"
          ) : (
            "Live, to read only"
          )}
        </span>
        {boot.canAct && (
          <button type="button" onClick={() => setDialog("new")}>
            New request
          </button>
        )}
        <Theme />
        <button type="button" class="keys" aria-label="Keys" onClick={() => setDialog("keys")}>
          ?
        </button>
      </header>
      {state !== "live" && (
        <p class="trouble bad" role="alert">
          {TROUBLE[state]}
        </p>
      )}
      <div class={here.view === "request" ? "split" : undefined}>
        {here.view === "request" &&
          (morning ? <Sidebar morning={morning} current={here.item} /> : <div class="sidebar" />)}
        <main>
          <View key={placeOf(here)} here={here} morning={morning} />
        </main>
      </div>
      <Notices />
      {dialog === "new" && <NewRequest onClose={() => setDialog(undefined)} />}
      {dialog === "keys" && (
        <Dialog title="Keys" onClose={() => setDialog(undefined)}>
          <dl class="fields">
            {Object.entries(KEYS).map(([keys, meaning]) => (
              <Field label={keys}>{meaning}</Field>
            ))}
          </dl>
        </Dialog>
      )}
    </Around.Provider>
  );
}

function Theme() {
  const [isDark, setDark] = useState(matchMedia("(prefers-color-scheme: dark)").matches);
  const toggle = () => {
    document.documentElement.className = isDark ? "light" : "dark";
    setDark(!isDark);
  };
  return (
    <button type="button" aria-label="Dark" title="Light or dark" aria-pressed={isDark} onClick={toggle}>
      <span class="half" />
    </button>
  );
}

function Arrived({ children }: { children: ComponentChildren }) {
  useLayoutEffect(arrive, []);
  return <>{children}</>;
}

function View({ here, morning }: { here: Address; morning?: Morning }) {
  const navigation = { address: here, go };
  const arrived = (view: ComponentChildren) => <Arrived>{view}</Arrived>;
  switch (here.view) {
    case "night":
      return <Loaded path="night">{(night) => arrived(<LiveNight morning={night} />)}</Loaded>;
    case "request":
      return (
        <Loaded path={requestPath(encodeURIComponent(here.item ?? "none"))}>
          {(detail) => arrived(<RequestView latest={detail} morning={morning} tab={here.tab} />)}
        </Loaded>
      );
    case "claims":
      return (
        <Loaded path="claims">
          {(claims) =>
            arrived(
              <ClaimsView
                claims={claims}
                navigation={navigation}
                diffOf={({ id, code }) => code && <DiffOf id={id} code={code} />}
              />,
            )
          }
        </Loaded>
      );
    case "tracks":
      return <Loaded path="tracks">{(tracks) => arrived(<TracksView tracks={tracks} />)}</Loaded>;
    case "facts":
      return <Loaded path="facts">{(facts) => arrived(<FactsView facts={facts} navigation={navigation} />)}</Loaded>;
    default:
      return (
        <Empty>
          There is no such view. <a href="#/">Go to the night.</a>
        </Empty>
      );
  }
}

function LiveNight({ morning }: { morning: Morning }) {
  const busy = useStore(pending);
  const first = listsOf(morning)
    .flatMap(({ items }) => items)
    .find(({ id, group, isTaken }) => (group === "waiting" || (group === "landed" && !isTaken)) && !busy[shortId(id)]);
  return (
    <Night morning={morning} saying={useStore(saying)}>
      {first && (
        <a class="button primary" href={requestHref(first.id)}>
          {first.group === "waiting" ? "Go through them" : "Read what landed"}
        </a>
      )}
    </Night>
  );
}
