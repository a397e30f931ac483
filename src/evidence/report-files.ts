// Which files a check's `report` names.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";

const REPORT = /\.(xml|tap)$/i;

/** Each report file at a path or a glob, with a mark that changes whenever the file is written. */
export async function reportFiles(path: string, cwd: string): Promise<Map<string, string>> {
  return new Map(
    (await filesAt(path, cwd)).sort().flatMap((file) => {
      const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
      return stats?.isFile() ? [[file, `${stats.ino} ${stats.mtimeNs} ${stats.size}`]] : [];
    }),
  );
}

const isDirectory = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

async function filesAt(path: string, cwd: string): Promise<string[]> {
  if (isDirectory(path)) return filesUnder(path, Number.POSITIVE_INFINITY).filter((file) => REPORT.test(file));
  // The folder that the tests ran in may have brackets in its own name.
  const pattern = relative(cwd, path);
  if (existsSync(path) || !/[*?[{]/.test(pattern)) return existsSync(path) ? [path] : [];
  const { default: picomatch } = await import("picomatch");
  const { base, glob } = picomatch.scan(pattern);
  const top = join(cwd, base);
  if (!glob || !isDirectory(top)) return [];
  // As a plain path does, a glob can name folders of reports.
  const namesFiles = /\.[\w{},]+$/.test(glob);
  const matches = picomatch(namesFiles ? glob : [glob, `${glob}/**`], { dot: true });
  const depth = namesFiles && !glob.includes("**") ? glob.split("/").length : Number.POSITIVE_INFINITY;
  return filesUnder(top, depth).filter((file) => (namesFiles || REPORT.test(file)) && matches(relative(top, file)));
}

function filesUnder(dir: string, depth: number): string[] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (!entry.isDirectory()) return [path];
    return depth > 1 && entry.name !== ".git" && entry.name !== "node_modules" ? filesUnder(path, depth - 1) : [];
  });
}

/** TestNG writes each result up to three times, and Ant's summary repeats the files beside it. */
export function withoutCopies(files: readonly string[]): string[] {
  const hasOwn = (dir: string) => files.some((file) => dirname(file) === dir && basename(file).startsWith("TEST-"));
  const testng = files.filter((file) => basename(file) === "testng-results.xml").map((file) => dirname(file));
  return files.filter((file) => {
    if (basename(file) === "TESTS-TestSuites.xml") return !hasOwn(dirname(file));
    const top = testng.find((dir) => dirname(dirname(file)) === dir);
    const kept = top && [top, join(top, "junitreports")].find(hasOwn);
    return !kept || dirname(file) === kept;
  });
}
