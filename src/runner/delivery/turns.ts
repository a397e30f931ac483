// Keeps a request that is resolving a conflict from being overtaken in the same files, and so from resolving it for ever.

export class ConflictTurns {
  private readonly held = new Map<string, { paths: readonly string[]; over: Promise<void>; end(): void }>();

  /** Waits until no other request is at these paths, and then holds them until `release`. */
  async take(request: string, paths: readonly string[]): Promise<void> {
    this.release(request);
    for (let other = this.holderOf(paths); other; other = this.holderOf(paths)) await other.over;
    let end = () => {};
    const over = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.held.set(request, { paths, over, end });
  }

  /** Before landing. One that holds paths waits for nobody, so no two wait for each other. */
  async giveWay(request: string, paths: readonly string[]): Promise<void> {
    if (this.held.has(request)) return;
    for (let other = this.holderOf(paths); other; other = this.holderOf(paths)) await other.over;
  }

  release(request: string): void {
    this.held.get(request)?.end();
    this.held.delete(request);
  }

  private holderOf(paths: readonly string[]) {
    return [...this.held.values()].find((holder) => holder.paths.some((path) => paths.includes(path)));
  }
}
