/** Links between pages, so that each address is written once. */

import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

export const hrefs = {
  overview: "/" as string,
  job: (job: string): string => `/jobs/${encodeURIComponent(job)}`,
  run: (run: string): string => `/runs/${encodeURIComponent(run)}`,
  worker: (worker: string): string => `/workers/${encodeURIComponent(worker)}`,
};

type Content = { children?: ReactNode; className?: string };

export function PageLink({
  to,
  search = {},
  className = "link",
  children,
}: Content & { to: string; search?: Record<string, string | undefined> }) {
  return (
    <Link to={to} search={search as never} className={className}>
      {children}
    </Link>
  );
}

/** `job` is an ID or a name. */
export const JobLink = ({ job, children = job, ...rest }: Content & { job: string }) => (
  <PageLink to={hrefs.job(job)} {...rest}>
    {children}
  </PageLink>
);

export const RunLink = ({
  run,
  children = run,
  className = "link font-mono",
}: Content & { run: string }) => (
  <PageLink to={hrefs.run(run)} className={className}>
    {children}
  </PageLink>
);

/** The runs page, filtered. Several statuses are joined with commas. */
export const RunsLink = ({
  children,
  className,
  ...search
}: Content & { job?: string; queue?: string; status?: string }) => (
  <PageLink to="/runs" search={search} className={className}>
    {children}
  </PageLink>
);

/** With `step`, the page lists that step's runs. */
export const WorkflowLink = ({
  workflow,
  step,
  ...content
}: Content & { workflow: string; step?: string }) => (
  <PageLink to={`/workflows/${encodeURIComponent(workflow)}`} search={{ step }} {...content} />
);
