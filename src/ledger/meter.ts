/** Hears how far some long work has come. */
export type Meter = (what: string, done: number, total: number) => void;

const FIRST_MS = 1000;
const LATER_MS = 3000;

/** Says nothing of work that takes under a second, and then a line now and then. */
export function meterFor(say: (line: string) => void, clock = Date.now): Meter {
  let due: number | undefined;
  return (what, done, total) => {
    const now = clock();
    if (due === undefined || done === 0) due = now + FIRST_MS;
    if (now < due) return;
    due = now + LATER_MS;
    say(`${what}: ${Math.floor((100 * done) / Math.max(total, 1))}%`);
  };
}
