import { createContext, type FormEvent, type ReactNode, use, useState } from "react";
import { ApiError } from "@/api/client";
import { refreshAll } from "@/api/queries";
import { Button, type Variant } from "./button";
import { FormValues } from "./form-values";
import { Notice } from "./states";

type Fault = { name?: string; message: string };

const FaultContext = createContext<Fault | undefined>(undefined);

export function useFieldError(name?: string) {
  const fault = use(FaultContext);
  return name && fault?.name === name ? fault.message : undefined;
}

/** Finds the control named as the problem's field, or as the nearest document that holds it. */
function locate(error: unknown, form: HTMLFormElement): Fault {
  const message = error instanceof Error ? error.message : String(error);
  let name = (error instanceof ApiError && error.field) || "";
  while (name) {
    const control = form.elements.namedItem(name);
    if (control instanceof HTMLElement) {
      control.closest("details")?.setAttribute("open", "");
      control.focus();
      return { name, message: message.replace(`${name}: `, "") };
    }
    name = name.slice(0, Math.max(0, name.lastIndexOf("."), name.lastIndexOf("[")));
  }
  return { message };
}

export type FormProps = {
  /** Name each field as the API does (`retry.delayMs`), and what this throws is shown there. */
  onSubmit: (values: FormValues) => Promise<unknown>;
  submit: string;
  variant?: Variant;
  onCancel?: () => void;
  children?: ReactNode;
};

export function Form({ onSubmit, submit, variant = "primary", onCancel, children }: FormProps) {
  const [fault, setFault] = useState<Fault>();
  const [busy, setBusy] = useState(false);

  async function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    event.stopPropagation();
    const form = event.currentTarget;
    setBusy(true);
    setFault(undefined);
    try {
      await onSubmit(new FormValues(new FormData(form)));
      void refreshAll();
    } catch (error) {
      setFault(locate(error, form));
    }
    setBusy(false);
  }

  return (
    <form onSubmit={send} className="grid grid-cols-1 gap-4">
      <FaultContext value={fault}>{children}</FaultContext>
      {/* In a dialog that scrolls, the buttons and what went wrong stay in view. */}
      <div className="in-[dialog]:sticky -bottom-5 in-[dialog]:-mx-5 in-[dialog]:-mb-5 grid gap-3 in-[dialog]:border-t bg-surface in-[dialog]:px-5 in-[dialog]:py-3 pt-1">
        {fault && !fault.name && <Notice tone="danger">{fault.message}</Notice>}
        <div className="flex justify-end gap-2">
          {onCancel && <Button onClick={onCancel}>Cancel</Button>}
          <Button type="submit" variant={variant} busy={busy}>
            {submit}
          </Button>
        </div>
      </div>
    </form>
  );
}

/** Fields side by side, and stacked on a phone. */
export function FieldRow({ children }: { children: ReactNode }) {
  return <div className="grid items-start gap-4 sm:auto-cols-fr sm:grid-flow-col">{children}</div>;
}

export function FieldGroup({ title, children }: { title: string; children: ReactNode }) {
  return (
    <fieldset className="grid min-w-0 gap-4 border-t pt-3">
      <legend className="pr-2 font-medium text-muted text-xs">{title}</legend>
      {children}
    </fieldset>
  );
}
