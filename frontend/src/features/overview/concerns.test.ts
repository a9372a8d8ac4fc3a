import { expect, test } from "vitest";
import { concernsOf, type Situation } from "./concerns";

const now = Date.parse("2030-01-02T12:00:00Z");
const calm: Situation = {
  analytics: { counts: {}, perMinute: [] },
  queues: [{ name: "mail", status: "active", oldestWaitMs: 59_000 }],
  workers: [
    { name: "a:1", status: "online" },
    { name: "a:2", status: "stopped" },
  ],
  missed: [{ job: "old", count: 9, recordedAt: "2030-01-01T11:00:00Z" }],
  now,
};
const minute = { at: "", created: 0, succeeded: 0, retried: 0, cancelled: 0, deadLettered: 5 };

test("a short wait, a stopped worker and yesterday's misses need no attention", () => {
  expect(concernsOf(calm)).toEqual([]);
});

test("each trouble is named, and dead letters that were dealt with are not", () => {
  const concerns = concernsOf({
    analytics: { counts: { dead_lettered: 2 }, perMinute: [minute] },
    queues: [...calm.queues, { name: "media", status: "paused", oldestWaitMs: 90_000 }],
    workers: [{ name: "a:1", status: "lost" }],
    missed: [{ job: "report", count: 3, recordedAt: "2030-01-02T11:00:00Z" }, ...calm.missed],
    now,
  });
  expect(concerns.map(({ title, detail }) => `${title}. ${detail}`)).toEqual([
    "No worker is online. Nothing starts until one is",
    "2 new dead letters. In the last hour",
    "A run has waited 1m 30s. In media, which is paused",
    "3 missed ticks. In the last day: report",
    "1 lost worker. In the last day: a:1",
  ]);
});
