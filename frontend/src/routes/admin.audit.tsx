import { createFileRoute } from "@tanstack/react-router";
import { AuditTab } from "@/features/admin/audit-tab";
import { searchParams } from "@/lib/search";

export const Route = createFileRoute("/admin/audit")({
  component: AuditTab,
  validateSearch: searchParams("q", "action", "until"),
});
