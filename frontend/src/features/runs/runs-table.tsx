import { usePaged } from "@/api/queries";
import { RunIcon } from "@/ui/icons";
import { Empty, Loaded } from "@/ui/states";
import { Table } from "@/ui/table";
import { COLUMNS } from "./columns";

/** Several statuses are joined with commas. */
export type RunFilter = {
  job?: string;
  queue?: string;
  status?: string;
  since?: string;
  until?: string;
};

export const statusesOf = ({ status }: RunFilter) => status?.split(",").filter(Boolean) ?? [];

export const queryOf = (filter: RunFilter) => ({ ...filter, status: statusesOf(filter) });

type Props = {
  filter?: RunFilter;
  limit?: number;
  /** Only the newest runs, in fewer columns. */
  compact?: boolean;
};

/** Runs, newest first, for a page that is about something else. Put it in a `<Card flush>`. */
export function RunsTable({ filter = {}, limit = 25, compact }: Props) {
  const { query, paging } = usePaged("/runs", { query: { ...queryOf(filter), limit } });
  const { id, status, job, error, queue, trigger, attempts, duration, created } = COLUMNS;
  const details = compact ? [] : [queue, trigger, attempts];
  return (
    <Loaded query={query}>
      {({ items }) => (
        <Table
          label="Runs"
          columns={[id, status, filter.job ? error : job, ...details, duration, created]}
          rows={items}
          rowId={(run) => run.id}
          paging={compact ? undefined : paging}
          empty={<Empty icon={RunIcon} title={filter.status ? "No runs match" : "No runs yet"} />}
        />
      )}
    </Loaded>
  );
}
