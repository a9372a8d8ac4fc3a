import { createFileRoute } from "@tanstack/react-router";
import { WorkerPage } from "@/features/workers/worker-page";

export const Route = createFileRoute("/workers/$worker")({ component: WorkerPage });
