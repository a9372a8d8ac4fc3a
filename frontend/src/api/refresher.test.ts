import { expect, test, vi } from "vitest";
import { createRefresher } from "./refresher";

test("a burst refreshes twice, and a pause loses nothing", () => {
  vi.useFakeTimers();
  const seen: string[][] = [];
  let paused = false;
  const mark = createRefresher(
    1000,
    (topics) => seen.push([...topics]),
    () => paused,
  );

  for (let n = 0; n < 100; n++) mark("runs");
  mark("jobs");
  expect(seen).toEqual([["runs"]]);
  vi.advanceTimersByTime(5000);
  expect(seen).toEqual([["runs"], ["runs", "jobs"]]);

  paused = true;
  mark("queues");
  vi.advanceTimersByTime(5000);
  expect(seen).toHaveLength(2);
  paused = false;
  mark();
  expect(seen[2]).toEqual(["queues"]);
});
