import { createFileRoute } from "@tanstack/react-router";
import { JobPage } from "@/features/jobs/job-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/jobs/$job")({
  component: JobPage,
  validateSearch: searchParams("tab", "status", "outcome"),
});
