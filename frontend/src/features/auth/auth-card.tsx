import type { ReactNode } from "react";
import { Logo } from "@/features/frame/logo";

export function AuthCard({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="mx-auto grid max-w-sm justify-items-center gap-6 px-4 pt-[16vh]">
      <title>{`${title} · TaskFlow`}</title>
      <Logo />
      <div className="grid w-full grid-cols-1 gap-4 rounded-xl border bg-surface p-6 shadow-sm [&_[type=submit]]:w-full">
        <h1 className="font-semibold text-base">{title}</h1>
        {children}
      </div>
    </main>
  );
}
