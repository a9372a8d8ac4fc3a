import { createFileRoute } from "@tanstack/react-router";
import { KeysTab } from "@/features/admin/keys-tab";

export const Route = createFileRoute("/admin/keys")({ component: KeysTab });
