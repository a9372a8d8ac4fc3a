import { ChevronRight } from "lucide-react";
import { useState } from "react";
import type { Schemas } from "@/api/client";
import { StatusBadge } from "@/ui/badge";
import { CodeBlock } from "@/ui/code";
import { Card, Facts } from "@/ui/layout";
import { Duration, Elapsed, Time } from "@/ui/values";

function Attempt({ attempt, isLatest }: { attempt: Schemas["Attempt"]; isLatest: boolean }) {
  const { number, outcome, error, traceback, response, startedAt, finishedAt } = attempt;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? (isLatest && Boolean(error));
  return (
    <li className="not-first:border-t">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => choose(!isOpen)}
        className="flex h-10 w-full items-center gap-3 px-4 text-left -outline-offset-2 hover:bg-raised/50"
      >
        <ChevronRight className={isOpen ? "rotate-90 text-muted" : "text-muted"} />
        <span className="whitespace-nowrap font-medium">Attempt {number}</span>
        <StatusBadge status={outcome ?? "running"} />
        <span className="min-w-0 flex-1 truncate font-mono text-muted text-xs">{error}</span>
        {outcome ? <Duration ms={attempt.durationMs} /> : <Elapsed since={startedAt} />}
        <span className="text-muted max-sm:hidden">
          <Time at={startedAt} relative />
        </span>
      </button>
      {isOpen && (
        <div className="grid grid-cols-1 gap-3 px-4 pt-1 pb-4">
          <Facts
            facts={{
              Worker: attempt.worker ?? attempt.workerId,
              Started: <Time at={startedAt} />,
              Finished: finishedAt && <Time at={finishedAt} />,
              "Exit code": attempt.exitCode,
              Signal: attempt.signal,
              "HTTP status": attempt.httpStatus,
            }}
          />
          {error && (
            <CodeBlock label={traceback ? "traceback" : "error"} text={traceback ?? error} />
          )}
          {response && <CodeBlock label="response" text={response} />}
        </div>
      )}
    </li>
  );
}

export function Attempts({ attempts }: { attempts: Schemas["Attempt"][] }) {
  return (
    <Card title="Attempts" flush>
      <ol className="max-h-[40rem] overflow-y-auto">
        {attempts.toReversed().map((attempt, index) => (
          <Attempt key={attempt.number} attempt={attempt} isLatest={index === 0} />
        ))}
      </ol>
    </Card>
  );
}
