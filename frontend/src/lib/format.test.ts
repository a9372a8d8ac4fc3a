import { expect, test } from "vitest";
import { exactDuration, formatDuration, formatRelative, parseDuration } from "./format";

test.each([
  ["90", 90_000],
  [" 1H 30m ", 5_400_000],
  ["1.5s", 1500],
  ["250ms", 250],
  ["", undefined],
  ["-5s", undefined],
  ["1.2.3", undefined],
  ["5 minutes", undefined],
])("%j is read as %s ms", (text, ms) => expect(parseDuration(text)).toBe(ms));

test.each([0, 1, 60_000, 90_061_001])("%d ms survive an edit", (ms) => {
  expect(parseDuration(exactDuration(ms))).toBe(ms);
});

test("durations and distances are short", () => {
  expect([0.2, 340, 999.9, 2540, 45_300, 3_600_500, 5_430_000].map(formatDuration)).toEqual([
    "<1ms",
    "340ms",
    "1s",
    "2.5s",
    "45s",
    "1h",
    "1h 30m",
  ]);
  expect([-90_000, 500, 7_200_000].map((at) => formatRelative(at, 0))).toEqual([
    "1m ago",
    "now",
    "in 2h",
  ]);
});
