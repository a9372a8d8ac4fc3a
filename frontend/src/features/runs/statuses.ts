import type { RunSummary } from "./columns";

type Status = RunSummary["status"];

export const FINISHED: Status[] = ["succeeded", "dead_lettered", "cancelled"];

export const STATUSES: Status[] = [
  "delayed",
  "waiting",
  "queued",
  "running",
  "retrying",
  ...FINISHED,
];

export const isFinished = ({ status }: RunSummary) => FINISHED.includes(status);
