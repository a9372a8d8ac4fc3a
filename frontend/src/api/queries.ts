import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  type UseQueryResult,
  useQuery,
} from "@tanstack/react-query";
import { useState } from "react";
import { type Answer, ApiError, type Arguments, type Options, type Path, request } from "./client";

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (failures, error) =>
        failures < 2 && error instanceof ApiError && (error.status === 0 || error.status >= 500),
      // `live.ts` decides when to refetch, so that pausing it holds the page still.
      refetchOnWindowFocus: false,
      refetchOnReconnect: false,
      // The server may be on this machine, whatever the browser thinks of the network.
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});

/** After a change: refetches what is on screen, whether or not live refresh is paused. */
export const refreshAll = () => queryClient.invalidateQueries();

type Tuning = {
  enabled?: boolean;
  /** Refreshed by the periodic sweep and not by events. For a costly query, or one per row. */
  lazy?: boolean;
};

/** What live events know a query by: its path's first word, or `logs:<run>` for a run's log. */
function topicOf(path: string, options?: { path?: { run?: string } }) {
  return path === "/runs/{run}/logs" ? `logs:${options?.path?.run}` : path.split("/")[1];
}

function untypedQuery<T>(path: string, tuned: unknown) {
  const { enabled, lazy, ...options } = (tuned ?? {}) as Tuning & { path?: object };
  return queryOptions({
    queryKey: [topicOf(path, options), path, options],
    queryFn: ({ signal }) => request<T>("get", path, { ...options, signal }),
    enabled,
    meta: { lazy },
  });
}

type Get<P extends Path<"get">> = Arguments<Options<"get", P> & Tuning>;

/** For `useQuery` or `useQueries`, when `useApi` is not enough. */
export const apiQuery = <P extends Path<"get">>(path: P, ...[options]: Get<P>) =>
  untypedQuery<Answer<"get", P>>(path, options);

/** `useApi("/runs/{run}", { path: { run } })`, kept fresh by live events. */
export const useApi = <P extends Path<"get">>(path: P, ...options: Get<P>) =>
  useQuery(apiQuery(path, ...options));

export type Paging = { number: number; previous?: () => void; next?: () => void };

type Page<Item> = { items: Item[]; nextCursor: string | null };
export type Paged<Item> = { query: UseQueryResult<Page<Item>>; paging?: Paging };

type ItemOf<P extends Path<"get">> = Answer<"get", P> extends { items: (infer T)[] } ? T : never;

/** One page of a list at a time. New filters start again from the first. */
export function usePaged<P extends Path<"get">>(path: P, ...[options]: Get<P>) {
  const filters = JSON.stringify([path, options]);
  const [trail, setTrail] = useState({ filters, cursors: [] as string[] });
  if (trail.filters !== filters) setTrail({ filters, cursors: [] });
  const cursors = trail.filters === filters ? trail.cursors : [];
  const given = options as { query?: object } | undefined;
  const query = useQuery({
    ...untypedQuery<Page<ItemOf<P>>>(path, {
      ...given,
      query: { ...given?.query, cursor: cursors.at(-1) },
    }),
    placeholderData: keepPreviousData,
  });
  const next = query.isPlaceholderData ? null : query.data?.nextCursor;
  const paging: Paging = {
    number: cursors.length + 1,
    previous: cursors.length
      ? () => setTrail({ filters, cursors: cursors.slice(0, -1) })
      : undefined,
    next: next ? () => setTrail({ filters, cursors: [...cursors, next] }) : undefined,
  };
  return { query, paging };
}
