/** Between the builder's controls and a cron expression. Only the server says what one means. */

export type Frequency = "minutes" | "hours" | "daily" | "weekly" | "monthly";

export type Recipe = {
  frequency: Frequency;
  minuteStep: number;
  hourStep: number;
  minute: number;
  hour: number;
  /** Sunday is 0. */
  weekdays: number[];
  /** A number, or `L` for the last. */
  day: string;
};

// Only steps that divide the hour or the day: any other leaves a short gap at its end.
export const MINUTE_STEPS = [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30];
export const HOUR_STEPS = [1, 2, 3, 4, 6, 8, 12];
export const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
export const DAYS = [...Array.from({ length: 31 }, (_, index) => String(index + 1)), "L"];

export const DEFAULT_RECIPE: Recipe = {
  frequency: "daily",
  minuteStep: 5,
  hourStep: 1,
  minute: 0,
  hour: 6,
  weekdays: [1],
  day: "1",
};

const every = (step: number) => (step === 1 ? "*" : `*/${step}`);

export function toCron({ frequency, minuteStep, hourStep, minute, hour, weekdays, day }: Recipe) {
  return {
    minutes: `${every(minuteStep)} * * * *`,
    hours: `${minute} ${every(hourStep)} * * *`,
    daily: `${minute} ${hour} * * *`,
    weekly: `${minute} ${hour} * * ${weekdays.toSorted().join()}`,
    monthly: `${minute} ${hour} ${day} * *`,
  }[frequency];
}

const below = (limit: number, field: string) =>
  /^\d\d?$/.test(field) && Number(field) < limit ? Number(field) : undefined;

function weekdayOf(word: string) {
  const named = WEEKDAYS.findIndex((name) => name.toLowerCase() === word.toLowerCase());
  return named < 0 ? below(8, word) : named;
}

function weekdaysOf(field: string) {
  const days = new Set<number>();
  for (const part of field.split(",")) {
    const ends = part.split("-").map(weekdayOf);
    const [first, last] = [ends[0], ends.at(-1)];
    if (ends.length > 2 || first === undefined || last === undefined || last < first)
      return undefined;
    for (let day = first; day <= last; day++) days.add(day % 7);
  }
  return [...days].sort();
}

/** What the expression says of a recipe, or nothing if the controls cannot say the same. */
export function fromCron(cron: string): Partial<Recipe> | undefined {
  const [minutes = "", hours = "", day = "", month, weekday, ...more] = cron.trim().split(/\s+/);
  if (month !== "*" || !weekday || more.length) return undefined;
  const isEveryDay = day === "*" && weekday === "*";
  const minuteStep = MINUTE_STEPS.find((step) => every(step) === minutes);
  if (isEveryDay && hours === "*" && minuteStep) return { frequency: "minutes", minuteStep };

  const minute = below(60, minutes);
  if (minute === undefined) return undefined;
  const hourStep = HOUR_STEPS.find((step) => every(step) === hours);
  if (isEveryDay && hourStep) return { frequency: "hours", minute, hourStep };

  const hour = below(24, hours);
  if (hour === undefined) return undefined;
  if (isEveryDay) return { frequency: "daily", minute, hour };
  if (weekday === "*" && DAYS.includes(day)) return { frequency: "monthly", minute, hour, day };
  const weekdays = day === "*" ? weekdaysOf(weekday) : undefined;
  return weekdays && { frequency: "weekly", minute, hour, weekdays };
}
