import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "./client";
import { apiQuery, queryClient } from "./queries";
import { token } from "./token";

export type Role = Schemas["Role"];

/** Each includes the ones before it. */
export const ROLES: Role[] = ["viewer", "operator", "admin"];

// Nothing that one person fetched is shown to the next.
token.subscribe(() => {
  if (token.get()) void queryClient.invalidateQueries();
  else queryClient.clear();
});

export function useMe() {
  return useQuery({ ...apiQuery("/me"), staleTime: 60_000 });
}

export function useCan(role: Role): boolean {
  const me = useMe().data;
  return me !== undefined && ROLES.indexOf(me.role) >= ROLES.indexOf(role);
}
