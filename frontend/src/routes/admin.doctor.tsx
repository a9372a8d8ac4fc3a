import { createFileRoute } from "@tanstack/react-router";
import { DoctorTab } from "@/features/admin/doctor-tab";

export const Route = createFileRoute("/admin/doctor")({ component: DoctorTab });
