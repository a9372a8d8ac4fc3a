import type { ReactNode } from "react";
import { PageLink } from "@/ui/links";

type Props = { workflow: string; step?: string; className?: string; children?: ReactNode };

/** With `step`, the page lists that step's runs. */
export const WorkflowLink = ({ workflow, step, className, children = workflow }: Props) => (
  <PageLink
    to={`/workflows/${encodeURIComponent(workflow)}`}
    search={{ step }}
    className={className}
  >
    {children}
  </PageLink>
);
