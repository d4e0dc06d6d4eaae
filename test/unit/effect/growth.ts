const FACTOR = 8;
/** Linear work grows 8 times, and quadratic work 64 times. */
const MAX_GROWTH = 24;
/** Below this, a collection of garbage outweighs the work. */
const NOISE_MS = 2;
const ATTEMPTS = 5;

/** CPU time, which other processes on the machine hardly change. */
function cpuMs(work) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/**
 * Whether `work(size)` takes time in proportion to its size. It compares the best times at `size` and at an eighth of
 * it. No size is used twice, so that no cache answers.
 */
export function growsLinearly(work, size) {
  let [large, small] = [Infinity, Infinity];
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    // The large run comes first, or a small one that warms the compiler would make any growth look mild.
    large = Math.min(
      large,
      cpuMs(() => work(size + 16 * attempt)),
    );
    for (const extra of [0, 8])
      small = Math.min(
        small,
        cpuMs(() => work(size / FACTOR + 16 * attempt + extra)),
      );
    if (large <= MAX_GROWTH * small + NOISE_MS) return true;
  }
  return false;
}
