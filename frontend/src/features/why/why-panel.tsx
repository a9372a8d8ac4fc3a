import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { Dot } from "@/ui/badge";
import { Card } from "@/ui/layout";
import { RunLink } from "@/ui/links";
import { Loaded } from "@/ui/states";
import type { Tone } from "@/ui/tone";
import { Time } from "@/ui/values";

type Reason = Schemas["Reason"];

// These last until a person does something. The others pass by themselves.
const NEEDS_SOMEONE: Reason["kind"][] = [
  "job_paused",
  "queue_paused",
  "no_worker",
  "no_host",
  "no_queue",
  "no_handler",
  "commands_not_allowed",
  "workers_draining",
  "worker_silent",
];

const toneOf = ({ kind }: Reason): Tone => (NEEDS_SOMEONE.includes(kind) ? "warn" : "info");

const UTC_TIME = /(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC(?= \()/;

/** The server words a reason with its one time in UTC, and every time on a page is local. */
function Message({ text }: { text: string }) {
  const match = UTC_TIME.exec(text);
  const at = `${match?.[1]?.replace(" ", "T")}Z`;
  if (!match || Number.isNaN(Date.parse(at))) return <p>{text}</p>;
  return (
    <p>
      {text.slice(0, match.index)}
      <Time at={at} />
      {text.slice(match.index + match[0].length)}
    </p>
  );
}

function Item({ reason }: { reason: Reason }) {
  return (
    <li className="flex items-baseline gap-2.5 px-4 py-2.5">
      <Dot tone={toneOf(reason)} />
      <div className="wrap-anywhere grid min-w-0 gap-0.5">
        <Message text={reason.message} />
        {reason.remedy && <p className="text-muted">{reason.remedy}</p>}
        {Boolean(reason.runs?.length) && (
          <p className="flex flex-wrap gap-x-3">
            {reason.runs?.map((run) => (
              <RunLink key={run} run={run} className="link text-accent">
                Run {run}
              </RunLink>
            ))}
          </p>
        )}
      </div>
    </li>
  );
}

/** For an unfinished run. One that is simply running needs no explaining. */
export function WhyPanel({ run, isRunning }: { run: string; isRunning: boolean }) {
  const query = useApi("/runs/{run}/why", { path: { run } });
  if (isRunning && (query.data?.reasons ?? []).every(({ kind }) => kind === "running")) return null;
  return (
    <Card title={isRunning ? "What is happening" : "Why it is not running"} flush>
      <Loaded query={query}>
        {({ reasons }) => (
          <ul className="divide-y">
            {reasons.map((reason) => (
              <Item key={reason.message} reason={reason} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
