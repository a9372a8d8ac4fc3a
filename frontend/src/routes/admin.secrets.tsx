import { createFileRoute } from "@tanstack/react-router";
import { SecretsTab } from "@/features/admin/secrets-tab";

export const Route = createFileRoute("/admin/secrets")({ component: SecretsTab });
