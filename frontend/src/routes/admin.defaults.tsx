import { createFileRoute } from "@tanstack/react-router";
import { DefaultsTab } from "@/features/admin/defaults-tab";

export const Route = createFileRoute("/admin/defaults")({ component: DefaultsTab });
