import { useState } from "react";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { formatBytes, formatClock } from "@/lib/format";
import { Chart } from "@/ui/chart";
import { Select } from "@/ui/fields";
import { Card } from "@/ui/layout";
import { Empty, Loaded } from "@/ui/states";
import { formatCpu, type Worker } from "./worker";

const PERIODS = [
  { value: "15", label: "Last 15 minutes" },
  { value: "60", label: "Last hour" },
  { value: "360", label: "Last 6 hours" },
  { value: "1440", label: "Last day" },
];

const MEASURES = [
  { key: "cpuPercent", label: "CPU", note: "100% is one core", format: formatCpu },
  { key: "memoryBytes", label: "Memory", note: "resident", format: formatBytes },
] as const;

const SHORT_SPAN_MS = 600_000;

/** With seconds while the samples span so little that the axis would repeat its minutes. */
function clockFor(samples: Schemas["WorkerSample"][]) {
  const span = Date.parse(samples.at(-1)?.at ?? "") - Date.parse(samples[0]?.at ?? "");
  if (span > SHORT_SPAN_MS) return formatClock;
  return (at: string | number) => `${formatClock(at)}:${new Date(at).toISOString().slice(17, 19)}`;
}

/** A row for each instant, with a number under each worker's ID. */
function rowsOf(samples: Schemas["WorkerSample"][], key: (typeof MEASURES)[number]["key"]) {
  const rows = new Map<string, { at: string }>();
  for (const sample of samples) {
    const row = rows.get(sample.at) ?? { at: sample.at };
    rows.set(sample.at, Object.assign(row, { [sample.workerId]: sample[key] }));
  }
  return [...rows.values()];
}

/** A line for each of `workers`: one in any state, or the live ones. */
export function UsageCharts({ workers }: { workers: Worker[] }) {
  const [minutes, setMinutes] = useState("60");
  const worker = workers.length === 1 ? workers[0]?.id : undefined;
  const query = useApi("/worker-samples", { query: { worker, minutes: Number(minutes) } });
  // Oldest first, so that a worker keeps its colour when another joins.
  const series = workers.map(({ id, name }) => ({ key: id, label: name })).reverse();

  return (
    <Card
      title="CPU and memory"
      actions={
        <Select
          aria-label="Period"
          options={PERIODS}
          value={minutes}
          onChange={(event) => setMinutes(event.target.value)}
        />
      }
    >
      <Loaded query={query}>
        {({ items }) =>
          items.length ? (
            <div className="grid gap-6 lg:grid-cols-2">
              {MEASURES.map(({ key, label, note, format }) => (
                <div key={key} className="min-w-0">
                  <h3 className="mb-2 font-medium">
                    {label} <span className="ml-1 font-normal text-muted text-xs">{note}</span>
                  </h3>
                  <Chart
                    kind="line"
                    label={label}
                    data={rowsOf(items, key)}
                    series={series}
                    formatAt={clockFor(items)}
                    formatValue={format}
                  />
                </div>
              ))}
            </div>
          ) : (
            <Empty title="No samples in this period">A worker takes one every 15 seconds.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
