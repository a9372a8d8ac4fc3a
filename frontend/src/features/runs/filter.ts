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

export type FilterProps = { filter: RunFilter; onChange: (change: RunFilter) => void };
