import { createFileRoute } from "@tanstack/react-router";
import { WorkflowPage } from "@/features/workflows/workflow-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/workflows/$workflow")({
  component: WorkflowPage,
  validateSearch: searchParams("step"),
});
