import clsx from "clsx";
import { Download } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { saveFile } from "@/lib/download";
import { CopyButton, IconButton } from "@/ui/button";
import { SearchInput } from "@/ui/filters";
import { Card } from "@/ui/layout";
import { Empty, Loaded } from "@/ui/states";
import { Time } from "@/ui/values";
import { useRefetchOnHeartbeat } from "./heartbeat";
import type { Worker } from "./worker";

type Line = Schemas["WorkerLine"];

const LEVELS: Record<string, string> = {
  warning: "text-warn",
  error: "text-danger",
  critical: "text-danger",
};

export function WorkerLog({ worker }: { worker: Worker }) {
  const query = useApi("/workers/{worker}/logs", {
    path: { worker: worker.id },
    query: { limit: 1000 },
    lazy: true,
  });
  useRefetchOnHeartbeat(worker, query);
  const [search, setSearch] = useState("");
  const lines = (query.data?.items ?? []).filter(({ level, message }) =>
    `${level} ${message}`.toLowerCase().includes(search.toLowerCase()),
  );
  const text = () => lines.map(({ at, level, message }) => `${at} ${level} ${message}\n`).join("");

  return (
    <Card
      flush
      title="Log"
      actions={
        <div className="flex items-center gap-1">
          <SearchInput label="Search the log" value={search} onChange={setSearch} />
          <CopyButton label="Copy the log" text={text} />
          <IconButton
            icon={Download}
            label="Download the log"
            onClick={() => saveFile(`worker-${worker.id}.log`, text())}
          />
        </div>
      }
    >
      <Loaded query={query}>
        {() =>
          lines.length ? (
            <Lines lines={lines} />
          ) : (
            <Empty title={search ? "No lines match" : "Nothing logged"} />
          )
        }
      </Loaded>
    </Card>
  );
}

/** Keeps to the end, unless the reader has scrolled away from it. */
function Lines({ lines }: { lines: Line[] }) {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      ref={box}
      role="log"
      aria-label="The worker's log"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
      }}
      className="max-h-96 overflow-auto bg-canvas px-4 py-2 font-mono text-xs leading-5 -outline-offset-2"
    >
      {lines.map(({ id, at, level, message }) => (
        <div key={id} className="flex gap-x-3 text-muted max-sm:flex-wrap">
          <Time at={at} />
          <span className={clsx("w-14 shrink-0", LEVELS[level])}>{level}</span>
          <span className="wrap-anywhere whitespace-pre-wrap text-ink max-sm:w-full">
            {message}
          </span>
        </div>
      ))}
    </div>
  );
}
