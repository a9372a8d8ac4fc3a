import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { api, type Schemas } from "@/api/client";
import { useRoom } from "@/api/live";
import { apiQuery } from "@/api/queries";
import { parseAnsi, type Span, type Style } from "./ansi";

const PAGE = 10_000;
// Much more, and the list would be taller than a browser lets an element be.
export const MOST_LINES = 500_000;

export type Line = Omit<Schemas["LogLine"], "message"> & { text: string; spans: Span[] };

type Log = {
  lines: Line[];
  /** Where each attempt's stream has left off. */
  styles: Record<string, Style>;
  hasMore: boolean;
};

export const placeOf = ({ attempt, line }: Line) => `${attempt}-${line}`;

/** A run's log. Each refresh fetches only the lines after those that it has. */
export function useLog(run: string) {
  useRoom(`run:${run}`);
  const query = useQuery({
    queryKey: [...apiQuery("/runs/{run}/logs", { path: { run } }).queryKey, "whole"],
    structuralSharing: false,
    gcTime: 0,
    async queryFn({ client, queryKey, signal }): Promise<Log> {
      const known = client.getQueryData<Log>(queryKey);
      const last = known?.lines.at(-1);
      const { items, nextCursor } = await api.get("/runs/{run}/logs", {
        path: { run },
        query: { cursor: last && placeOf(last), limit: PAGE },
        signal,
      });
      if (known && !known.hasMore && !items.length) return known;
      const styles = { ...known?.styles };
      const added = items.map(({ message, ...line }) => {
        const source = `${line.attempt} ${line.stream}`;
        const { spans, style } = parseAnsi(message, styles[source]);
        styles[source] = style;
        return { ...line, spans, text: spans.map(({ text }) => text).join("") };
      });
      const lines = (known?.lines ?? []).concat(added).slice(-MOST_LINES);
      return { lines, styles, hasMore: Boolean(nextCursor) };
    },
  });
  const { data, refetch } = query;
  useEffect(() => {
    if (data?.hasMore) void refetch({ cancelRefetch: false });
  }, [data, refetch]);
  return query;
}
