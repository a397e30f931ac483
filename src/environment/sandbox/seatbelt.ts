// macOS's sandbox-exec. It can forbid a path and cannot show another in its place. In a profile, the last match holds.
import { inOrder, type Rule, type View } from "./view.js";

function clauses({ is }: Rule, filter: string): string[] {
  if (is === "write") return [`(allow file-read* file-write* network-outbound ${filter})`];
  if (is === "read") return [`(allow file-read* ${filter})`, `(deny file-write* ${filter})`];
  // Names can still be looked up, since the way to an allowed folder may lead through this one.
  return [`(deny file-read* file-write* network-outbound ${filter})`, `(allow file-read-metadata ${filter})`];
}

export function seatbeltArguments({ machine, rules, network }: View): string[] {
  const ordered = inOrder(rules.map(({ path, is, from }) => ({ path: from ?? path, is })));
  const profile = [
    "(version 1)",
    // That includes com.apple.SecurityServer, without which no TLS certificate can be checked.
    "(allow default)",
    "(deny signal process-info*)",
    "(allow signal process-info* (target same-sandbox))",
    ...(machine === "read"
      ? [
          "(deny file-write* appleevent-send lsopen job-creation)",
          '(allow file-write* (regex #"^/dev/(null|zero|u?random|tty.*|ptmx|dtracehelper|fd/.*)$"))',
        ]
      : []),
    ...(network ? [] : ["(deny network-outbound (remote ip))", '(allow network-outbound (remote ip "localhost:*"))']),
    ...ordered.flatMap((rule, at) => clauses(rule, `(subpath (param "P${at}"))`)),
  ];
  // As parameters, paths need no quoting.
  return [...ordered.flatMap(({ path }, at) => ["-D", `P${at}=${path}`]), "-p", profile.join("\n"), "--"];
}
