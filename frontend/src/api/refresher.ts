/** Gathers topics and hands them over at most once an interval, the first at once. */
export function createRefresher(
  intervalMs: number,
  refresh: (topics: Set<string>) => void,
  isPaused: () => boolean,
) {
  let pending = new Set<string>();
  let isResting = false;

  function flush() {
    if (isResting || isPaused() || !pending.size) return;
    const topics = pending;
    pending = new Set();
    isResting = true;
    setTimeout(() => {
      isResting = false;
      flush();
    }, intervalMs);
    refresh(topics);
  }

  /** With no topics, catches up after a pause. */
  return (...topics: string[]) => {
    for (const topic of topics) pending.add(topic);
    flush();
  };
}
