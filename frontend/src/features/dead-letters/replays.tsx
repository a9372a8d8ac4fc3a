import { Square } from "lucide-react";
import { useEffect } from "react";
import { api, type Schemas } from "@/api/client";
import { pausedByUser } from "@/api/live";
import { usePaged } from "@/api/queries";
import { formatCount, formatRate, sentence } from "@/lib/format";
import { useAction } from "@/ui/action";
import { Badge, Dot } from "@/ui/badge";
import { Button } from "@/ui/button";
import { Can } from "@/ui/can";
import { Card } from "@/ui/layout";
import { Loaded } from "@/ui/states";
import { Pager } from "@/ui/table";
import type { Tone } from "@/ui/tone";
import { ShareBar, Time } from "@/ui/values";
import { GroupLink } from "./groups";

type Replay = Schemas["Replay"];

const POLL_MS = 1000;

const TONES: Record<Replay["status"], Tone> = {
  canary: "violet",
  running: "info",
  finished: "ok",
  halted: "danger",
  stopped: "muted",
};

function Progress({ replay }: { replay: Replay }) {
  const { succeeded = 0, failed = 0, skipped = 0, inFlight = 0, total } = replay;
  const parts = [
    { name: "succeeded", count: succeeded, tone: "ok" as const },
    { name: "failed", count: failed, tone: "danger" as const },
    { name: "skipped", count: skipped, tone: "muted" as const },
    { name: "in flight", count: inFlight, tone: "info" as const },
  ];
  const words = parts
    .filter(({ count }, place) => count || !place)
    .map(({ name, count }) => `${formatCount(count)} ${name}`)
    .join(", ");
  return (
    <>
      <ShareBar
        role="progressbar"
        aria-label={`Replay ${replay.id}`}
        aria-valuemax={total}
        aria-valuenow={Math.min(total, succeeded + failed + skipped)}
        parts={parts}
        total={total}
      />
      <div className="flex flex-wrap justify-between gap-x-4 text-muted text-xs tabular-nums">
        <span>
          Of {formatCount(total)}: {words}
        </span>
        <span className="wrap-anywhere">
          {formatRate(replay.rate)}, started by {replay.createdBy}{" "}
          <Time at={replay.createdAt} relative />
        </span>
      </div>
    </>
  );
}

function Item({ replay }: { replay: Replay }) {
  const { id, status, reason } = replay;
  const isActive = !replay.finishedAt;
  const stop = useAction(
    () => api.post("/dlq/replays/{replay}/stop", { path: { replay: id } }),
    `Stopped replay ${id}`,
  );
  return (
    <li className="grid gap-1.5 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <Badge tone={TONES[status]}>
          <Dot tone={TONES[status]} pulse={isActive} />
          {sentence(status)}
        </Badge>
        <GroupLink group={replay.group} pattern={replay.pattern} />
        <span className="wrap-anywhere mr-auto text-muted">{replay.job}</span>
        {reason && <span className="wrap-anywhere first-letter:uppercase">{reason}</span>}
        {isActive && (
          <Can as="operator">
            <Button
              small
              icon={Square}
              aria-label={`Stop replay ${id}`}
              onClick={() => stop.mutate()}
            >
              Stop
            </Button>
          </Can>
        )}
      </div>
      <Progress replay={replay} />
    </li>
  );
}

/** Newest first. It takes no room until there has been one. */
export function Replays({ group }: { group?: string }) {
  const { query, paging } = usePaged("/dlq/replays", { query: { group, limit: 3 } });
  const isMoving = query.data?.items.some((replay) => !replay.finishedAt || replay.inFlight);
  const { refetch } = query;
  // A replay counts a run a moment after that run's event, and ends with no event at all.
  useEffect(() => {
    if (!isMoving) return;
    const timer = setInterval(() => {
      if (!pausedByUser.get() && !document.hidden) void refetch({ cancelRefetch: false });
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [isMoving, refetch]);
  if (!query.data?.items.length) return null;
  return (
    <Card title="Replays" flush>
      <Loaded query={query}>
        {({ items }) => (
          <ul className="divide-y">
            {items.map((replay) => (
              <Item key={replay.id} replay={replay} />
            ))}
          </ul>
        )}
      </Loaded>
      <Pager label="replays" paging={paging} />
    </Card>
  );
}
