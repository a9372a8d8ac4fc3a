import { CircleAlert, CircleCheck, X } from "lucide-react";
import { createStore } from "@/lib/store";

type Toast = { id: number; text: string; failed: boolean };

const MOST = 4;
const toasts = createStore<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number) => toasts.set(toasts.get().filter((one) => one.id !== id));

function show(text: string, failed: boolean) {
  const id = ++lastId;
  toasts.set([...toasts.get(), { id, text, failed }].slice(-MOST));
  setTimeout(() => dismiss(id), failed ? 12_000 : 5000);
}

export const toast = {
  success: (text: string) => show(text, false),
  error: (text: string) => show(text, true),
};

export function Toaster() {
  return (
    <section
      aria-label="Notifications"
      aria-live="polite"
      className="fixed right-4 bottom-4 z-50 grid w-88 max-w-[calc(100vw-2rem)] gap-2"
    >
      {toasts.useValue().map(({ id, text, failed }) => (
        <div
          key={id}
          className="flex items-start gap-2.5 rounded-lg border bg-surface p-3 shadow-lg"
        >
          {failed ? (
            <CircleAlert className="mt-0.5 text-danger" />
          ) : (
            <CircleCheck className="mt-0.5 text-ok" />
          )}
          <p className="wrap-anywhere flex-1 first-letter:uppercase">{text}</p>
          <button
            type="button"
            aria-label="Dismiss"
            className="-m-1 p-1.5 text-muted hover:text-ink"
            onClick={() => dismiss(id)}
          >
            <X />
          </button>
        </div>
      ))}
    </section>
  );
}
