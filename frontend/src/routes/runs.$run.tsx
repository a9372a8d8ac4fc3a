import { createFileRoute } from "@tanstack/react-router";
import { RunPage } from "@/features/runs/run-page";

export const Route = createFileRoute("/runs/$run")({
  component: RunPage,
  remountDeps: ({ params }) => params,
});
