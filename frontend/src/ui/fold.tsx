import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";

/** A part of a form that starts closed. Its fields are sent all the same, and an error opens it. */
export function Fold({
  title,
  isSet,
  children,
}: {
  title: string;
  isSet?: boolean;
  children: ReactNode;
}) {
  return (
    <details className="group min-w-0 border-t pt-3">
      <summary className="flex list-none items-center gap-1.5 rounded-xs font-medium">
        <ChevronRight className="text-muted group-open:rotate-90" />
        {title}
        {isSet && <span className="font-normal text-accent text-xs">customised</span>}
      </summary>
      <div className="mt-3 grid grid-cols-1 gap-4">{children}</div>
    </details>
  );
}
