import { expect, test } from "vitest";
import { levelsUpTo, spacedOut } from "./scale";

test.each([
  [0, [0, 1]],
  [0.7, [0, 1]],
  [5, [0, 1, 2, 3, 4, 5]],
  [6, [0, 2, 4, 6]],
  [3350, [0, 1000, 2000, 3000, 4000]],
  [205e6, [0, 50e6, 100e6, 150e6, 200e6, 250e6]],
])("the axis for %d is %j", (most, levels) => expect(levelsUpTo(most)).toEqual(levels));

test("labels keep their distance, counted from the newest", () => {
  expect(spacedOut([0, 10, 20, 90, 100], 15)).toEqual([0, 2, 4]);
  expect(spacedOut([], 15)).toEqual([]);
});
