import type { Schemas } from "@/api/client";

export type Rule = Schemas["AlertRule"];
export type Recipient = Schemas["Recipient"];

type About = {
  label: string;
  job?: boolean;
  queue?: boolean;
  /** What `afterMs` means, if the condition takes it. */
  after?: string;
  /** The server's default. */
  quiet?: string;
};

export const CONDITIONS: Record<Rule["condition"], About> = {
  dead_letters: { label: "Dead letters", job: true, queue: true, quiet: "5m" },
  missed_ticks: { label: "Missed ticks", job: true, quiet: "5m" },
  no_success: { label: "No success in time", job: true, after: "Deadline after each tick" },
  lost_worker: { label: "Lost worker" },
  queue_wait: { label: "Long wait", queue: true, after: "Longest wait", quiet: "1m" },
};

export const CHANNELS: Record<Recipient["channel"], { label: string; example: string }> = {
  email: { label: "Email", example: "ops@example.com" },
  slack: { label: "Slack", example: "https://hooks.slack.com/services/…" },
  webhook: { label: "Webhook", example: "https://example.com/alert" },
};
