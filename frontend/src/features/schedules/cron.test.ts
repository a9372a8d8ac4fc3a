import { expect, test } from "vitest";
import {
  DAYS,
  DEFAULT_RECIPE,
  fromCron,
  HOUR_STEPS,
  MINUTE_STEPS,
  type Recipe,
  toCron,
} from "./cron";

test.each<[Partial<Recipe>, string]>([
  [{ frequency: "minutes", minuteStep: 1 }, "* * * * *"],
  [{ frequency: "minutes", minuteStep: 15 }, "*/15 * * * *"],
  [{ frequency: "hours", minute: 5, hourStep: 6 }, "5 */6 * * *"],
  [{ frequency: "daily", minute: 0, hour: 0 }, "0 0 * * *"],
  [{ frequency: "weekly", minute: 30, hour: 9, weekdays: [5, 0] }, "30 9 * * 0,5"],
  [{ frequency: "monthly", minute: 59, hour: 23, day: "L" }, "59 23 L * *"],
])("%j is %s", (recipe, cron) => {
  expect(toCron({ ...DEFAULT_RECIPE, ...recipe })).toBe(cron);
});

test("whatever the controls write, they read back", () => {
  const weeks = Array.from({ length: 127 }, (_, bits) =>
    [0, 1, 2, 3, 4, 5, 6].filter((day) => (bits + 1) & (1 << day)),
  );
  const recipes: Partial<Recipe>[] = [
    ...MINUTE_STEPS.map((minuteStep) => ({ frequency: "minutes" as const, minuteStep })),
    ...HOUR_STEPS.map((hourStep) => ({ frequency: "hours" as const, hourStep })),
    ...weeks.map((weekdays) => ({ frequency: "weekly" as const, weekdays })),
    ...DAYS.map((day) => ({ frequency: "monthly" as const, day })),
  ];
  for (const recipe of recipes)
    expect(fromCron(toCron({ ...DEFAULT_RECIPE, ...recipe }))).toMatchObject(recipe);
});

test("weekdays may be names and ranges, and Sunday 7", () => {
  expect(fromCron(" 0  06 * * MON-wed,6-7 ")?.weekdays).toEqual([0, 1, 2, 3, 6]);
});

test.each([
  "",
  "@daily",
  "*/7 * * * *",
  "*/5 9 * * *",
  "0 */2 * * 1",
  "0 0 6 * * *",
  "0 6 1 * 1",
  "0 6 * 1 *",
  "0 6,18 * * *",
  "0 6 * * 5L",
  "0 6 * * 1#2",
  "0 6 * * 1-5/2",
  "0 6 * * 5-1",
  "0 6 * * 1-",
  "60 6 * * *",
  "0 24 * * *",
  "0 6 32 * *",
])("%j is left as an expression", (cron) => {
  expect(fromCron(cron)).toBeUndefined();
});
