export type Tone = "muted" | "accent" | "ok" | "warn" | "danger" | "info" | "violet";

export const TEXT: Record<Tone, string> = {
  muted: "text-muted",
  accent: "text-accent",
  ok: "text-ok",
  warn: "text-warn",
  danger: "text-danger",
  info: "text-info",
  violet: "text-violet",
};

/** For a shape. The shades that are legible as text on white look muddy as a fill. */
export const colorOf = (tone: Tone) => `oklch(from var(--color-${tone}) 0.7 calc(c * 1.15) h)`;

const STATUS_TONES: Record<string, Tone> = {
  delayed: "violet",
  waiting: "muted",
  queued: "accent",
  running: "info",
  retrying: "warn",
  succeeded: "ok",
  dead_lettered: "danger",
  failed: "danger",
  timed_out: "danger",
  lost: "danger",
  interrupted: "warn",
  snoozed: "violet",
  active: "ok",
  paused: "warn",
  online: "ok",
  draining: "warn",
  offline: "muted",
};

/** Of a run, an attempt, a job, a queue or a worker. */
export const toneOf = (status: string): Tone => STATUS_TONES[status] ?? "muted";
