import { useState } from "react";
import { usePaged } from "@/api/queries";
import { EnqueueDialog } from "@/features/jobs/enqueue-dialog";
import { type Job, useRights } from "@/features/jobs/job";
import { Dialog } from "@/ui/dialog";
import { SearchInput } from "@/ui/filters";
import { Loaded } from "@/ui/states";

const SHOWN = 8;

function Choice({ job, onChoose }: { job: Job; onChoose: (job: Job) => void }) {
  if (!useRights(job).canOperate) return null;
  return (
    <li>
      <button
        type="button"
        onClick={() => onChoose(job)}
        className="flex w-full justify-between gap-4 rounded-md px-2.5 py-2 text-left hover:bg-canvas"
      >
        <span className="truncate font-medium">{job.name}</span>
        <span className="truncate text-muted">{job.queue}</span>
      </button>
    </li>
  );
}

/** Asks which job, and then how to run it. */
export function JobPicker({ onClose }: { onClose: () => void }) {
  const [q, setQ] = useState("");
  const [chosen, choose] = useState<Job>();
  const { query } = usePaged("/jobs", { query: { q, limit: SHOWN }, lazy: true, enabled: !chosen });
  if (chosen) return <EnqueueDialog job={chosen} onClose={onClose} />;
  return (
    <Dialog title="Enqueue a job" onClose={onClose}>
      <div className="grid grid-cols-1 gap-2 sm:*:w-full">
        <SearchInput label="Search jobs" value={q} onChange={setQ} />
        <Loaded query={query}>
          {({ items, nextCursor }) => (
            <>
              <ul>
                {items.map((job) => (
                  <Choice key={job.id} job={job} onChoose={choose} />
                ))}
              </ul>
              <p className="px-2.5 text-muted text-xs empty:hidden">
                {nextCursor && "Search for the others."}
                {!items.length && (q ? "No job matches." : "There are no jobs yet.")}
              </p>
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
