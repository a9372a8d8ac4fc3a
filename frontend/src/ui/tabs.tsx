import { type ReactNode, useId } from "react";
import { moveFocus } from "./roving";

type Props<T> = {
  label: string;
  tabs: readonly { value: T; label: string }[];
  value: T;
  onChange: (value: T) => void;
  /** The chosen tab's panel. */
  children: ReactNode;
};

/** On a phone the tabs scroll sideways, and the chosen one may start out of sight. */
function reveal(tab: HTMLElement | null) {
  if (!tab?.parentElement) return;
  const list = tab.parentElement;
  list.scrollLeft = tab.offsetLeft + (tab.offsetWidth - list.clientWidth) / 2;
}

export function Tabs<T extends string>({ label, tabs, value, onChange, children }: Props<T>) {
  const id = useId();
  return (
    <div className="grid grid-cols-1 gap-4">
      <div
        role="tablist"
        aria-label={label}
        className="relative flex overflow-x-auto shadow-[inset_0_-1px_var(--color-line)]"
        onKeyDown={(event) => moveFocus(event, "ArrowLeft", "ArrowRight")?.click()}
      >
        {tabs.map((tab) => (
          <button
            key={tab.value}
            ref={tab.value === value ? reveal : undefined}
            id={`${id}-${tab.value}`}
            type="button"
            role="tab"
            aria-selected={tab.value === value}
            aria-controls={id}
            tabIndex={tab.value === value ? 0 : -1}
            onClick={() => onChange(tab.value)}
            className="flex h-9 items-center gap-1.5 whitespace-nowrap border-transparent border-b-2 px-3 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-accent aria-selected:text-ink"
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div
        id={id}
        role="tabpanel"
        aria-labelledby={`${id}-${value}`}
        className="grid grid-cols-1 gap-4"
      >
        {children}
      </div>
    </div>
  );
}
