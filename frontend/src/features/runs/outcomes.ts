import type { Series } from "@/ui/chart";

/** The series of `/analytics`. */
export const OUTCOMES: Series[] = [
  { key: "succeeded", label: "Succeeded", tone: "ok" },
  { key: "retried", label: "Retried", tone: "warn" },
  { key: "deadLettered", label: "Dead lettered", tone: "danger" },
];
