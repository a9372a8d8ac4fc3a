import clsx from "clsx";
import { ChevronRight, CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { Schemas } from "@/api/client";
import { useApi } from "@/api/queries";
import { useFleet } from "@/features/workers/worker";
import { PageLink } from "@/ui/links";
import { Notice } from "@/ui/states";
import { TEXT } from "@/ui/tone";
import { type Concern, concernsOf } from "./concerns";

export function Attention({ analytics }: { analytics: Schemas["Analytics"] }) {
  const queues = useApi("/queues", { query: { limit: 1000 } });
  const missed = useApi("/ticks", { query: { outcome: "missed", limit: 100 } });
  const workers = useFleet();
  const error = queues.error ?? missed.error ?? workers.error;
  if (error) return <Notice tone="warn">What needs attention is not known: {error.message}</Notice>;
  if (!queues.data || !missed.data || !workers.data) return <div data-loading className="h-10" />;

  const concerns = concernsOf({
    analytics,
    queues: queues.data.items,
    missed: missed.data.items,
    workers: workers.data.items,
    now: Date.now(),
  });
  return (
    <section
      aria-label="Needs attention"
      className="grid grid-cols-[repeat(auto-fit,minmax(15rem,1fr))] gap-3"
    >
      {concerns.map((concern) => (
        <ConcernLink key={concern.title.replace(/\d/g, "")} {...concern} />
      ))}
      {!concerns.length && (
        <p className="flex h-10 items-center gap-2 rounded-lg border bg-surface px-4 shadow-xs">
          <CircleCheck className="text-ok" />
          Nothing needs attention.
        </p>
      )}
    </section>
  );
}

function ConcernLink({ tone, title, detail, to, search }: Concern) {
  const Icon = tone === "danger" ? CircleAlert : TriangleAlert;
  return (
    <PageLink
      to={to}
      search={search}
      className={clsx(
        "flex items-center gap-3 rounded-lg border border-current/25 bg-current/6 px-4 py-2.5 hover:bg-current/10",
        TEXT[tone],
      )}
    >
      <Icon />
      <span className="min-w-0 flex-1">
        <span className="block font-semibold text-ink">{title}</span>
        <span className="wrap-anywhere block text-muted text-xs">{detail}</span>
      </span>
      <ChevronRight className="text-muted" />
    </PageLink>
  );
}
