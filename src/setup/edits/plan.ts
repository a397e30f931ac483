// The one way in which init, setup and uninstall change files. All is planned first, so one bad file changes nothing.
import * as fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { badInput, couldNot } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { getConfig, setConfig } from "../../git/settings.js";
import { decode } from "../../text/decode.js";
import { asBytes, bytesOf, entryAt, isExecutable, isInside, lineEndOf } from "./files.js";

interface Entry {
  /** Undefined unless it is a file, or a link to one. */
  bytes?: string;
  link?: string;
}

const BOM = "\xef\xbb\xbf";
const MAX_TEXT = 1024 * 1024;

const says = (held: string, line: string): boolean =>
  held
    .replace(BOM, "")
    .trim()
    .replace(/[ \t]+/g, " ") === line;

const nearestEntry = (path: string): string => (entryAt(path) ? path : nearestEntry(dirname(path)));

/** One name for a file that links to directories give several. */
function keyOf(path: string): string {
  const dir = dirname(path);
  return join(fs.existsSync(dir) ? fs.realpathSync(dir) : keyOf(dir), basename(path));
}

/** Paths start from the top of the work tree, or are absolute. Reading gives what will be there once it is applied. */
export class Plan {
  readonly #entries = new Map<string, Entry | undefined>();
  readonly #steps: (() => unknown)[] = [];
  readonly #changed = new Set<string>();

  constructor(readonly repo: Repo) {}

  at(file: string): Entry | undefined {
    const path = resolve(this.repo.cwd, file);
    if (this.#entries.has(keyOf(path))) return this.#entries.get(keyOf(path));
    const stats = entryAt(path);
    return stats && { bytes: bytesOf(path), link: stats.isSymbolicLink() ? fs.readlinkSync(path) : undefined };
  }

  bytes = (file: string): string | undefined => this.at(file)?.bytes;

  /** The names in a directory, which is given by its absolute path. */
  names(dir: string): string[] {
    const planned = [...this.#entries.keys()]
      .filter((path) => path === keyOf(join(dir, basename(path))))
      .map((path) => basename(path));
    const names = new Set([...(fs.existsSync(dir) ? fs.readdirSync(dir) : []), ...planned]);
    return [...names].filter((name) => this.at(join(dir, name)));
  }

  /** Empty when there is no file. */
  text(file: string): string {
    const path = resolve(this.repo.cwd, file);
    const stats = fs.existsSync(path) && fs.statSync(path);
    if (stats && (!stats.isFile() || stats.size > MAX_TEXT)) {
      throw badInput("bad-settings", `${file} is not a file of at most 1 MiB`, "move it away; nothing was changed");
    }
    return decode(Buffer.from(this.bytes(file) ?? "", "latin1"), file);
  }

  /** A checked-out link could send a write anywhere, so in the work tree one is followed only to the project's files. */
  mayEdit(file: string): boolean {
    const path = resolve(this.repo.cwd, file);
    if (!this.#inWorkTree(path)) return true;
    const nearest = nearestEntry(path);
    const real = fs.existsSync(nearest) && fs.realpathSync(nearest);
    return real !== false && this.#inWorkTree(real, fs.realpathSync);
  }

  /** `quietly` keeps our own notes and housekeeping out of the list of what changed. */
  put(file: string, bytes: string, { executable = false, quietly = false } = {}): void {
    const path = resolve(this.repo.cwd, file);
    const held = this.at(path);
    if (held?.bytes === bytes && (!executable || this.#entries.has(keyOf(path)) || isExecutable(path))) return;
    if (held && held.bytes === undefined && this.mayEdit(path)) {
      throw badInput("bad-settings", `${file} is not a file that can be read`, "move it away; nothing was changed");
    }
    this.#step(path, { ...held, bytes }, quietly, () => {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, bytes, "latin1");
      if (executable && !isExecutable(path)) fs.chmodSync(path, 0o755);
    });
  }

  /** It is written as UTF-8, which is all that git and the clients read. A byte-order mark stays. */
  putText(file: string, text: string): void {
    if (text !== this.text(file)) this.put(file, (this.bytes(file)?.startsWith(BOM) ? BOM : "") + asBytes(text));
  }

  /** Appends a line that the file lacks. */
  addLine(file: string, line: string, options?: { quietly: boolean }): void {
    const bytes = this.bytes(file) ?? "";
    if (bytes.split("\n").some((held) => says(held, line))) return;
    const eol = lineEndOf(bytes);
    this.put(file, `${bytes}${/[^\n]$/.test(bytes) ? eol : ""}${line}${eol}`, options);
  }

  /** With `orFile`, a file that has nothing else goes too. */
  removeLine(file: string, line: string, { orFile = false, quietly = false } = {}): void {
    const lines = this.bytes(file)?.split(/(?<=\n)/) ?? [];
    const rest = lines.filter((held) => !says(held, line));
    if (rest.length === lines.length || !this.mayEdit(file)) return;
    if (orFile && rest.length === 0) this.remove(file, { quietly });
    else this.put(file, rest.join(""), { quietly });
  }

  /** In the work tree, directories that this leaves empty go too, unless `alone`. A link to a directory stays. */
  remove(file: string, { quietly = false, alone = false } = {}): void {
    const path = resolve(this.repo.cwd, file);
    if (!this.at(path)) return;
    const isSpare = (dir: string) => this.#inWorkTree(dir) && entryAt(dir)?.isDirectory() && !fs.readdirSync(dir)[0];
    this.#step(path, undefined, quietly, () => {
      fs.rmSync(path, { recursive: true });
      for (let dir = dirname(path); !alone && isSpare(dir); dir = dirname(dir)) fs.rmdirSync(dir);
    });
  }

  move(from: string, to: string): void {
    this.#step(to, this.at(from), true, () => fs.mkdirSync(dirname(to), { recursive: true }));
    this.#step(from, undefined, true, () => fs.renameSync(from, to));
  }

  link(path: string, target: string): void {
    this.#step(path, { link: target }, true, () => fs.symlinkSync(target, path));
  }

  /** Sets a key of git's for this clone, or with undefined removes it. */
  config(key: string, value: string | undefined): void {
    if (getConfig(this.repo, key, "--local") === value) return;
    const path = join(this.repo.commonDir, "config");
    this.#step(path, this.at(path), false, () => setConfig(this.repo, key, value));
  }

  /** Returns the files that changed. */
  apply(): string[] {
    for (const step of this.#steps) step();
    return [...this.#changed];
  }

  #inWorkTree(path: string, real: (path: string) => string = String): boolean {
    const { workTree, commonDir } = this.repo;
    return workTree !== undefined && isInside(real(workTree), path) && !isInside(real(commonDir), path);
  }

  #step(path: string, entry: Entry | undefined, quietly: boolean, step: () => unknown): void {
    const shown = shownPath(this.repo, path);
    if (!this.mayEdit(path)) {
      throw badInput(
        "symbolic-link",
        `${shown} is behind a link that leads out of the work tree, or nowhere`,
        "only the project's own files are edited: replace the link; nothing was changed",
      );
    }
    const written =
      entry && !this.#entries.has(keyOf(path)) && fs.existsSync(path) ? path : `${nearestEntry(dirname(path))}/`;
    try {
      fs.accessSync(written, fs.constants.W_OK);
    } catch {
      const hint = `check what ${shownPath(this.repo, written) || "."} is, and its permissions; nothing was changed`;
      throw couldNot("not-writable", `cannot write ${shown}`, hint);
    }
    this.#entries.set(keyOf(path), entry);
    this.#steps.push(step);
    if (!quietly) this.#changed.add(shown);
  }
}

/** A path as people know it: from the top of the work tree, where it is inside it. */
export const shownPath = ({ cwd }: Repo, path: string): string =>
  isInside(cwd, path) ? relative(cwd, path).replaceAll("\\", "/") : path;
