/** A dialog is open while it is rendered. A `DialogButton` or an `ActionMenu` can see to that. */

import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Button, type ButtonProps, IconButton } from "./button";
import { Form, type FormProps } from "./form";
import { toast } from "./toast";

type DialogProps = { title: string; onClose: () => void; wide?: boolean; children?: ReactNode };

export function Dialog({ title, onClose, wide, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing it, rather than just removing it, gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);

  return (
    <dialog
      ref={ref}
      aria-labelledby={titleId}
      onClose={(event) => event.target === ref.current && !ref.current.open && onClose()}
      className={clsx(
        "mx-auto mt-[4dvh] max-h-[92dvh] w-[calc(100vw-1.5rem)] scroll-pb-24 whitespace-normal rounded-xl border bg-surface p-5 text-left font-normal text-ink text-sm shadow-2xl backdrop:bg-[#08090c]/55",
        wide ? "max-w-3xl" : "max-w-lg",
      )}
    >
      <h2 id={titleId} className="wrap-anywhere mb-4 pr-8 font-semibold text-base">
        {title}
      </h2>
      {children}
      <IconButton icon={X} label="Close" className="absolute top-4 right-4" onClick={onClose} />
    </dialog>
  );
}

/** Closes when `onSubmit` succeeds, and otherwise shows why it did not. */
export function FormDialog({
  title,
  onClose,
  wide,
  onSubmit,
  ...form
}: DialogProps & Omit<FormProps, "onCancel">) {
  return (
    <Dialog {...{ title, onClose, wide }}>
      <Form {...form} onCancel={onClose} onSubmit={(values) => onSubmit(values).then(onClose)} />
    </Dialog>
  );
}

type ConfirmProps = DialogProps & {
  confirm: string;
  onConfirm: () => Promise<unknown>;
  /** The toast once it has succeeded. */
  done?: string;
};

/** Before anything destructive. The children say what will be lost; the focus starts on Cancel. */
export function Confirm({ confirm, onConfirm, done, children, ...dialog }: ConfirmProps) {
  async function act() {
    await onConfirm();
    if (done) toast.success(done);
  }
  return (
    <FormDialog {...dialog} variant="danger" submit={confirm} onSubmit={act}>
      <div className="wrap-anywhere text-muted">{children}</div>
    </FormDialog>
  );
}

export type RenderDialog = (close: () => void) => ReactNode;

/** The dialog goes when its button does, so a button that live data may hide needs its own state. */
export function DialogButton({ dialog, ...button }: ButtonProps & { dialog: RenderDialog }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
