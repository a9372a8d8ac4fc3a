import { createFileRoute } from "@tanstack/react-router";
import { UsersTab } from "@/features/admin/users-tab";

export const Route = createFileRoute("/admin/users")({ component: UsersTab });
