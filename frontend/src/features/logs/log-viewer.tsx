import { ChevronDown, ChevronUp, Download, SquareTerminal } from "lucide-react";
import { useMemo, useState } from "react";
import { api } from "@/api/client";
import { saveFile } from "@/lib/download";
import { formatCount, plural } from "@/lib/format";
import { useAction } from "@/ui/action";
import { CopyButton, IconButton } from "@/ui/button";
import { SearchInput } from "@/ui/filters";
import { Card } from "@/ui/layout";
import { Empty, Loaded } from "@/ui/states";
import { LogLines } from "./log-lines";
import { type Line, MOST_LINES, useLog } from "./use-log";

const NONE: Line[] = [];

function useSearch(lines: Line[]) {
  const [{ text, turn }, set] = useState({ text: "", turn: 0 });
  const pattern = useMemo(
    () => (text ? new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi") : undefined),
    [text],
  );
  const matches = useMemo(
    () => (pattern ? [...lines.keys()].filter((at) => lines[at]?.text.search(pattern) !== -1) : []),
    [lines, pattern],
  );
  return {
    text,
    pattern,
    current: matches[turn],
    tally: matches.length
      ? `${formatCount(turn + 1)} of ${formatCount(matches.length)}`
      : "No match",
    find: (typed: string) => set({ text: typed, turn: 0 }),
    step: (by: number) => set({ text, turn: (turn + by + matches.length) % matches.length || 0 }),
  };
}

export function LogViewer({ run, isFinished }: { run: string; isFinished: boolean }) {
  const query = useLog(run);
  const lines = query.data?.lines ?? NONE;
  const search = useSearch(lines);
  const download = useAction(async () =>
    saveFile(`run-${run}.log`, await api.blob("/runs/{run}/logs.txt", { path: { run } })),
  );

  const size = `${lines.length === MOST_LINES ? "The last " : ""}${plural(lines.length, "line")}`;
  const actions = lines.length > 0 && (
    <>
      <span className="text-muted text-xs tabular-nums">
        {search.text ? search.tally : size}
        {query.data?.hasMore && ", loading…"}
      </span>
      <form
        className="flex items-center gap-0.5"
        onSubmit={(event) => {
          event.preventDefault();
          search.step(1);
        }}
      >
        <SearchInput label="Search the log" value={search.text} onChange={search.find} />
        <IconButton
          icon={ChevronUp}
          label="Previous match"
          disabled={!search.text}
          onClick={() => search.step(-1)}
        />
        <IconButton icon={ChevronDown} label="Next match" disabled={!search.text} type="submit" />
        <CopyButton label="Copy the log" text={() => lines.map(({ text }) => text).join("\n")} />
        <IconButton
          icon={Download}
          label="Download the log"
          disabled={download.isPending}
          onClick={() => download.mutate()}
        />
      </form>
    </>
  );

  return (
    <Card title="Log" flush actions={actions}>
      <Loaded query={query}>
        {() =>
          lines.length ? (
            <LogLines lines={lines} search={search.pattern} current={search.current} />
          ) : (
            <Empty
              icon={SquareTerminal}
              title={isFinished ? "Nothing was logged" : "No output yet"}
            >
              {!isFinished && "Lines appear here as they are written."}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
