import clsx from "clsx";
import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useEffect, useState } from "react";
import { toast } from "./toast";

const VARIANTS = {
  primary: "bg-primary text-white shadow-xs hover:brightness-90",
  secondary: "border border-edge bg-surface shadow-xs hover:bg-raised",
  danger: "bg-destructive text-white shadow-xs hover:brightness-90",
  ghost: "text-muted hover:bg-raised hover:text-ink",
};

export type Variant = keyof typeof VARIANTS;

const BASE =
  "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium disabled:pointer-events-none disabled:opacity-50";

/** Makes a link look like a button. */
export const buttonClass = (variant: Variant = "secondary", small = false) =>
  clsx(BASE, VARIANTS[variant], small ? "h-7 px-2 text-xs" : "h-8 px-3");

export type ButtonProps = ComponentProps<"button"> & {
  variant?: Variant;
  icon?: LucideIcon;
  small?: boolean;
  /** Shows a spinner and ignores clicks, without losing the focus as `disabled` would. */
  busy?: boolean;
};

export function Button({
  variant,
  icon: Icon,
  small,
  busy,
  className,
  children,
  onClick,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      aria-busy={busy}
      className={clsx(buttonClass(variant, small), className)}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, className, ...rest }: IconButtonProps) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={clsx(BASE, VARIANTS.ghost, "size-7", className)}
      {...rest}
    >
      <Icon />
    </button>
  );
}

/** Give `text` as a function when it is costly to make. */
export function CopyButton({
  text,
  label = "Copy",
}: {
  text: string | (() => string);
  label?: string;
}) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(typeof text === "string" ? text : text());
      setCopied(true);
    } catch {
      toast.error("The browser refused to copy. It allows that only over HTTPS or on localhost.");
    }
  }
  return (
    <IconButton icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />
  );
}
