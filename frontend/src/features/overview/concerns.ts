/** What needs attention, the most urgent first. */

import type { Schemas } from "@/api/client";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { hrefs } from "@/ui/links";

// A shorter wait is what a queue is for.
const LONG_WAIT_MS = 60_000;
const DAY_MS = 86_400_000;

export type Concern = {
  tone: "danger" | "warn";
  title: string;
  detail: string;
  to: string;
  search?: Record<string, string>;
};

export type Situation = {
  analytics: Pick<Schemas["Analytics"], "counts" | "perMinute">;
  queues: Pick<Schemas["QueueStats"], "name" | "status" | "oldestWaitMs">[];
  workers: Pick<Schemas["Worker"], "name" | "status">[];
  missed: Pick<Schemas["Tick"], "job" | "count" | "recordedAt">[];
  now: number;
};

function some(names: string[]) {
  const unique = [...new Set(names)];
  return (
    unique.slice(0, 2).join(", ") + (unique.length > 2 ? ` and ${unique.length - 2} more` : "")
  );
}

function noWorker({ workers }: Situation): Concern | undefined {
  if (workers.some(({ status }) => status === "online")) return;
  return {
    tone: "danger",
    title: "No worker is online",
    detail: "Nothing starts until one is",
    to: "/workers",
  };
}

function oldestWait({ queues }: Situation): Concern | undefined {
  const [queue] = [...queues].sort((a, b) => (b.oldestWaitMs ?? 0) - (a.oldestWaitMs ?? 0));
  if (!queue?.oldestWaitMs || queue.oldestWaitMs < LONG_WAIT_MS) return;
  return {
    tone: "warn",
    title: `A run has waited ${formatDuration(queue.oldestWaitMs)}`,
    detail: `In ${queue.name}${queue.status === "paused" ? ", which is paused" : ""}`,
    to: "/runs",
    search: { queue: queue.name, status: "queued,waiting" },
  };
}

function deadLetters({ analytics: { counts, perMinute } }: Situation): Concern | undefined {
  const total = counts.dead_lettered ?? 0;
  if (!total) return;
  // The series keeps those that have since been retried or purged.
  const recent = Math.min(
    total,
    perMinute.reduce((sum, minute) => sum + (minute.deadLettered ?? 0), 0),
  );
  return {
    tone: recent ? "danger" : "warn",
    title: recent ? plural(recent, "new dead letter") : plural(total, "dead letter"),
    detail: recent
      ? `In the last hour${total > recent ? `, of ${formatCount(total)} in all` : ""}`
      : "None from the last hour",
    to: "/dead-letters",
  };
}

function missedTicks({ missed, now }: Situation): Concern | undefined {
  const recent = missed.filter(({ recordedAt }) => now - Date.parse(recordedAt) < DAY_MS);
  if (!recent[0]) return;
  return {
    tone: "warn",
    title: plural(
      recent.reduce((sum, { count }) => sum + count, 0),
      "missed tick",
    ),
    detail: `In the last day: ${some(recent.map(({ job }) => job))}`,
    to: hrefs.job(recent[0].job),
  };
}

function lostWorkers({ workers }: Situation): Concern | undefined {
  const lost = workers.filter(({ status }) => status === "lost").map(({ name }) => name);
  if (!lost.length) return;
  return {
    tone: "warn",
    title: plural(lost.length, "lost worker"),
    detail: `In the last day: ${some(lost)}`,
    to: "/workers",
  };
}

export const concernsOf = (situation: Situation) =>
  [noWorker, deadLetters, oldestWait, missedTicks, lostWorkers].flatMap(
    (check) => check(situation) ?? [],
  );
