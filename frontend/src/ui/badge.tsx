import clsx from "clsx";
import type { ReactNode } from "react";
import { sentence } from "@/lib/format";
import { colorOf, TEXT, type Tone, toneOf } from "./tone";

export function Badge({ tone = "muted", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 items-center gap-1.5 whitespace-nowrap rounded-md bg-current/10 px-1.5 align-middle font-medium text-xs",
        TEXT[tone],
      )}
    >
      {children}
    </span>
  );
}

export function Dot({ tone, pulse }: { tone: Tone; pulse?: boolean }) {
  return (
    <span
      className={clsx(
        "inline-block size-1.5 shrink-0 rounded-full bg-current",
        pulse && "motion-safe:animate-pulse",
      )}
      style={{ color: colorOf(tone) }}
    />
  );
}

export function StatusBadge({ status }: { status: string }) {
  return (
    <Badge tone={toneOf(status)}>
      <Dot tone={toneOf(status)} pulse={status === "running"} />
      {sentence(status)}
    </Badge>
  );
}
