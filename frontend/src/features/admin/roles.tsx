import { useState } from "react";
import { ROLES, type Role } from "@/api/session";
import { sentence } from "@/lib/format";
import { Badge } from "@/ui/badge";
import { SelectField, wordOptions } from "@/ui/fields";

const POWERS: Record<Role, string> = {
  viewer: "Reads jobs, runs, logs and workers.",
  operator: "Also defines, schedules, enqueues, pauses, cancels and retries.",
  admin: "Also manages users, keys, secrets and defaults, and runs commands on the workers.",
};

export function RoleBadge({ of: role }: { of: Role }) {
  return <Badge tone={role === "admin" ? "accent" : "muted"}>{sentence(role)}</Badge>;
}

export function RoleField({ initial }: { initial: Role }) {
  const [role, setRole] = useState(initial);
  return (
    <SelectField
      name="role"
      label="Role"
      hint={POWERS[role]}
      options={wordOptions(ROLES)}
      value={role}
      onChange={(event) => setRole(event.target.value as Role)}
    />
  );
}
