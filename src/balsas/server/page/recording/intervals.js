// Sets of time, as sorted lists of intervals that do not overlap.

/** @type {(intervals: Interval[], pause?: number) => Interval[]} Join those within a pause. */
export function merged(intervals, pause = 0) {
  /** @type {Interval[]} */
  const joined = [];
  for (const [start, end] of [...intervals].sort((one, other) => one[0] - other[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1] + pause) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

/** @type {(intervals: Interval[], limits: Interval[]) => Interval[]} */
export const within = (intervals, limits) =>
  intervals.flatMap(([start, end]) =>
    limits
      .filter(([from, to]) => from < end && start < to)
      .map(([from, to]) => /** @type {Interval} */ ([Math.max(start, from), Math.min(end, to)])),
  );

/** @type {(intervals: Interval[]) => number} */
export const length = (intervals) => intervals.reduce((sum, [start, end]) => sum + end - start, 0);
