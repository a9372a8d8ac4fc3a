import type { ReactNode } from "react";
import { type Role, useCan } from "@/api/session";

/** Shows its children only to those who hold at least the role. */
export function Can({
  as,
  otherwise,
  children,
}: {
  as: Role;
  otherwise?: ReactNode;
  children: ReactNode;
}) {
  return useCan(as) ? children : otherwise;
}
