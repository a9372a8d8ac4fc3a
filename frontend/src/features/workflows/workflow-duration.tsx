import type { Schemas } from "@/api/client";
import { Duration, Elapsed } from "@/ui/values";

export function WorkflowDuration({ workflow }: { workflow: Schemas["WorkflowSummary"] }) {
  const { createdAt, finishedAt } = workflow;
  if (!finishedAt) return <Elapsed since={createdAt} />;
  return <Duration ms={Date.parse(finishedAt) - Date.parse(createdAt)} />;
}
