const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d+(?:\.\d+)?) ?(ms|[smhd]) ?/g;

/** Milliseconds in `90` (seconds), `90s` or `1h30m`, as the command line reads them. */
export function parseDuration(typed: string): number | undefined {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/^[\d.]+$/, "$&s");
  if (!text || text.replace(PART, "")) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PART)) {
    total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  }
  return Math.round(total);
}

function parts(ms: number): string[] {
  let rest = Math.round(ms);
  const found: string[] = [];
  for (const [unit, size] of Object.entries(UNIT_MS)) {
    const amount = Math.floor(rest / size);
    rest %= size;
    if (amount || found.length) found.push(amount ? `${amount}${unit}` : "");
  }
  return found;
}

/** Every unit, so that `parseDuration` reads back the same value. */
export const exactDuration = (ms: number) => parts(ms).filter(Boolean).join(" ") || "0s";

/** For reading: `340ms`, `2.5s`, `1h 30m`. */
export function formatDuration(ms: number): string {
  if (ms < 1) return ms > 0 ? "<1ms" : "0ms";
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  return parts(ms)
    .slice(0, ms < 60_000 ? 1 : 2)
    .join(" ")
    .trim();
}

export function formatRelative(at: number, now: number): string {
  const distance = Math.abs(at - now);
  if (distance < 2000) return "now";
  const [amount] = parts(distance);
  return at > now ? `in ${amount}` : `${amount} ago`;
}

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at: string | number) => format.format(new Date(at));
};

export const formatDateTime = formatter({ dateStyle: "medium", timeStyle: "medium" });
export const formatBriefly = formatter({
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
export const formatClock = formatter({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
/** The API counts days in UTC, and a local date would be a day early west of Greenwich. */
export const formatUtcDay = formatter({ month: "short", day: "numeric", timeZone: "UTC" });
export const formatUtc = (at: string | number) =>
  new Date(at).toISOString().replace("T", " ").replace("Z", " UTC");

export const formatCount = new Intl.NumberFormat().format;
export const formatCompact = new Intl.NumberFormat(undefined, { notation: "compact" }).format;
export const plural = (count: number, noun: string) =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const formatRate = ({ count, perMs }: { count: number; perMs: number }) =>
  `${formatCount(count)} per ${exactDuration(perMs)}`;

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** `dead_lettered` as `Dead lettered`. */
export const sentence = (word: string) =>
  word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
