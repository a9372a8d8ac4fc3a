import { createFileRoute } from "@tanstack/react-router";
import { RunsPage } from "@/features/runs/runs-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/runs/")({
  component: RunsPage,
  validateSearch: searchParams("job", "queue", "status", "since", "until"),
});
