/** Search parameters stay text: the router's default would read the job `1e3` as a number. */
export const parseSearch = (search: string) => Object.fromEntries(new URLSearchParams(search));

export function stringifySearch(search: Record<string, unknown>): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(search)) {
    for (const item of [value].flat()) {
      if (item != null && item !== "") params.append(name, String(item));
    }
  }
  return params.size ? `?${params}` : "";
}

/** For a route's `validateSearch`. Join a parameter's several values with commas. */
export function searchParams<Name extends string>(...names: Name[]) {
  return (search: Record<string, unknown>) =>
    Object.fromEntries(
      names.filter((name) => search[name]).map((name) => [name, String(search[name])]),
    ) as { [N in Name]?: string };
}
