import { createFileRoute } from "@tanstack/react-router";
import { AlertsTab } from "@/features/alerts/alerts-tab";

export const Route = createFileRoute("/admin/alerts")({ component: AlertsTab });
