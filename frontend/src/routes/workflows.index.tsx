import { createFileRoute } from "@tanstack/react-router";
import { WorkflowsPage } from "@/features/workflows/workflows-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/workflows/")({
  component: WorkflowsPage,
  validateSearch: searchParams("status"),
});
