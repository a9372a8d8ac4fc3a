import { createFileRoute, Navigate } from "@tanstack/react-router";
import { hrefs } from "@/ui/links";

// The root shows the form to whoever has no token, so only those who have one get this far.
export const Route = createFileRoute("/login")({
  component: () => <Navigate to={hrefs.overview} replace />,
});
