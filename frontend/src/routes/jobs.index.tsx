import { createFileRoute } from "@tanstack/react-router";
import { JobsPage } from "@/features/jobs/jobs-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/jobs/")({
  component: JobsPage,
  validateSearch: searchParams("q", "status", "queue", "group"),
});
