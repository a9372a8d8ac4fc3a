import { createFileRoute } from "@tanstack/react-router";
import { DeadLettersPage } from "@/features/dead-letters/dead-letters-page";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/dead-letters")({
  component: DeadLettersPage,
  validateSearch: searchParams("job", "queue", "group", "view"),
});
