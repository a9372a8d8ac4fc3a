const MOST_STEPS = 5;

/** Round, whole values from zero up to one that holds `most`. */
export function levelsUpTo(most: number): number[] {
  const least = Math.max(1, most / MOST_STEPS);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, at) => at * step);
}

/** The indexes of ascending places that lie at least `gap` apart. The last is always among them. */
export function spacedOut(places: number[], gap: number): number[] {
  const kept: number[] = [];
  let limit = Infinity;
  for (const [index, place] of [...places.entries()].reverse()) {
    if (place > limit) continue;
    kept.unshift(index);
    limit = place - gap;
  }
  return kept;
}

export function nearest(places: number[], to: number): number {
  const distances = places.map((place) => Math.abs(place - to));
  return distances.indexOf(Math.min(...distances));
}
