import { api, type Schemas } from "@/api/client";
import { formatUtc } from "@/lib/format";
import type { FormValues } from "@/ui/form-values";
import { Time } from "@/ui/values";
import { useLiveAnswer } from "./use-live-answer";

/** The schedule that `read` finds in the form, in the server's own words and by its own clock. */
export function Preview({ read }: { read: (values: FormValues) => Schemas["ScheduleDefinition"] }) {
  const { ref, answer, error } = useLiveAnswer(async (values) => {
    const body = read(values);
    if (!body.cron && !body.everyMs && !body.startAt)
      return { description: "Say when it should run.", ticks: null };
    return api.post("/schedules/preview", { body });
  });
  return (
    <div
      ref={ref}
      role="status"
      aria-label="Preview"
      className="min-h-40 rounded-md border bg-canvas px-3 py-2"
    >
      {error ? (
        <p className="wrap-anywhere text-danger first-letter:uppercase">{error.message}</p>
      ) : (
        <>
          <p className="wrap-anywhere mb-1 font-medium">{answer?.description}</p>
          {answer?.ticks?.length === 0 && (
            <p className="text-warn">No tick is left, so it will not run.</p>
          )}
          <ol className="grid gap-0.5">
            {answer?.ticks?.map((at) => (
              <li key={at} className="grid grid-cols-[1fr_auto] gap-4 sm:grid-cols-[1fr_1fr_auto]">
                <Time at={at} />
                <span className="text-muted tabular-nums max-sm:hidden">
                  {formatUtc(at).replace(".000", "")}
                </span>
                <span className="w-16 text-right text-muted">
                  <Time relative at={at} />
                </span>
              </li>
            ))}
          </ol>
        </>
      )}
    </div>
  );
}
