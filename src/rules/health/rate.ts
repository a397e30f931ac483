/** `count` out of `of`. `rate` is null when there was no occasion. */
export interface Rate {
  count: number;
  of: number;
  rate: number | null;
}

export const noRate = (): Rate => ({ count: 0, of: 0, rate: null });

export function addTo(rate: Rate, counts: boolean): void {
  rate.count += Number(counts);
  rate.rate = rate.count / ++rate.of;
}
