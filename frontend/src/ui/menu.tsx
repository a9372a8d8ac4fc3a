import clsx from "clsx";
import { Check, Ellipsis, type LucideIcon } from "lucide-react";
import { type ReactNode, type ToggleEvent, useId, useRef, useState } from "react";
import { moveFocus } from "./roving";

const GAP = 4;

type MenuProps = {
  label: string;
  /** What the button shows; an ellipsis by default. */
  trigger?: ReactNode;
  className?: string;
  children: ReactNode;
};

export function Menu({ label, trigger, className, children }: MenuProps) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);

  function toggled({ currentTarget: menu, newState }: ToggleEvent<HTMLDivElement>) {
    setOpen(newState === "open");
    menu.style.visibility = newState === "open" ? "visible" : "";
    if (newState !== "open" || !button.current) return;
    const { top, bottom, right } = button.current.getBoundingClientRect();
    const fitsBelow = bottom + menu.offsetHeight + GAP < innerHeight;
    menu.style.top = `${Math.max(GAP, fitsBelow ? bottom + GAP : top - menu.offsetHeight - GAP)}px`;
    menu.style.left = `${Math.max(GAP, right - menu.offsetWidth)}px`;
    menu.querySelector<HTMLElement>("button:enabled")?.focus();
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        popoverTarget={id}
        aria-haspopup="menu"
        aria-expanded={open}
        className={
          className ??
          "relative inline-grid size-7 place-items-center rounded-md text-muted hover:bg-raised hover:text-ink"
        }
      >
        <span className="sr-only">{label}</span>
        {trigger ?? <Ellipsis />}
      </button>
      <div
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        className="invisible inset-auto min-w-48 rounded-lg border bg-surface p-1 text-ink shadow-lg"
        onToggle={toggled}
        onClick={(event) => event.currentTarget.hidePopover()}
        onKeyDown={(event) => {
          if (event.key === "Tab") event.currentTarget.hidePopover();
          moveFocus(event, "ArrowUp", "ArrowDown");
        }}
      >
        {children}
      </div>
    </>
  );
}

type ItemProps = {
  icon?: LucideIcon;
  danger?: boolean;

  /** Makes it one of several choices. */
  checked?: boolean;
  onSelect: () => void;
  children: ReactNode;
};

export function MenuItem({ icon: Icon, danger, checked, onSelect, children }: ItemProps) {
  const role =
    checked === undefined
      ? { role: "menuitem" }
      : { role: "menuitemradio", "aria-checked": checked };
  return (
    <button
      type="button"
      {...role}
      tabIndex={-1}
      onClick={onSelect}
      className={clsx(
        "flex h-8 w-full items-center gap-2 whitespace-nowrap rounded-md px-2 text-left -outline-offset-2 hover:bg-raised focus-visible:bg-raised",
        danger && "text-danger",
      )}
    >
      {Icon && <Icon className={clsx(!danger && "text-muted")} />}
      {children}
      {checked && <Check className="ml-auto text-accent" />}
    </button>
  );
}

export const MenuSeparator = () => <hr className="-mx-1 my-1" />;
