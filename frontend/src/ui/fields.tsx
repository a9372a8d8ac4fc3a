/** Each field takes its element's own props, so it can be controlled or left to the form. */

import clsx from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";
import { exactDuration, sentence } from "@/lib/format";
import { formatJson } from "@/lib/json";
import { useFieldError } from "./form";

type Labelled = { label: string; hint?: ReactNode; name?: string };
type ControlProps = {
  id: string;
  name?: string;
  "aria-invalid": boolean;
  "aria-describedby": string;
};

export function FieldNote({ id, error, hint }: { id?: string; error?: string; hint?: ReactNode }) {
  return (
    <p
      id={id}
      role={error ? "alert" : undefined}
      className={clsx(
        "wrap-anywhere text-xs empty:hidden",
        error ? "text-danger first-letter:uppercase" : "text-muted",
      )}
    >
      {error ?? hint}
    </p>
  );
}

/** A label, a hint and the form's error around a control of your own. */
export function Field({
  label,
  hint,
  name,
  children,
}: Labelled & { children: (props: ControlProps) => ReactNode }) {
  const id = useId();
  const error = useFieldError(name);
  return (
    <div className="grid min-w-0 content-start gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {children({ id, name, "aria-invalid": Boolean(error), "aria-describedby": `${id}-note` })}
      <FieldNote id={`${id}-note`} error={error} hint={hint} />
    </div>
  );
}

type TextProps = Labelled & ComponentProps<"input"> & { mono?: boolean };

export function TextField({ label, hint, name, mono, ...rest }: TextProps) {
  return (
    <Field {...{ label, hint, name }}>
      {(props) => (
        <input
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          className={clsx("control", mono && "font-mono")}
          {...props}
          {...rest}
        />
      )}
    </Field>
  );
}

type NumberProps = Omit<TextProps, "defaultValue">;

export function NumberField({
  defaultValue,
  ...rest
}: NumberProps & { defaultValue?: number | null }) {
  return <TextField defaultValue={defaultValue ?? undefined} {...rest} />;
}

export function DurationField({ defaultMs, ...rest }: NumberProps & { defaultMs?: number | null }) {
  const text = defaultMs == null ? undefined : exactDuration(defaultMs);
  return <TextField placeholder="90s, 5m, 2h" defaultValue={text} {...rest} />;
}

type AreaProps = Labelled & ComponentProps<"textarea">;

export function TextAreaField({ label, hint, name, className, ...rest }: AreaProps) {
  return (
    <Field {...{ label, hint, name }}>
      {(props) => (
        <textarea rows={3} className={clsx("control py-1.5", className)} {...props} {...rest} />
      )}
    </Field>
  );
}

/** Read it with `values.json(name)`. */
export function JsonField({ defaultJson, ...rest }: AreaProps & { defaultJson?: unknown }) {
  return (
    <TextAreaField
      rows={6}
      spellCheck={false}
      autoCapitalize="off"
      className="field-sizing-content max-h-96 min-h-24 font-mono text-xs leading-5"
      defaultValue={defaultJson == null ? undefined : formatJson(defaultJson)}
      {...rest}
    />
  );
}

export type Option = string | { value: string; label: string };

/** From labels by value. */
export const optionsOf = (choices: Record<string, string | { label: string }>) =>
  Object.entries(choices).map(([value, choice]) => ({
    value,
    label: typeof choice === "string" ? choice : choice.label,
  }));

/** Each value is its own label, as a sentence. */
export const wordOptions = (words: readonly string[]) =>
  words.map((value) => ({ value, label: sentence(value) }));

type SelectProps = ComponentProps<"select"> & { options: readonly Option[] };

/** With no visible label, as in a toolbar: give it an `aria-label`. */
export function Select({ options, className = "w-auto max-w-56", ...rest }: SelectProps) {
  return (
    <select className={clsx("control h-8 px-1.5", className)} {...rest}>
      {options.map((option) => {
        const { value, label } =
          typeof option === "string" ? { value: option, label: option } : option;
        return (
          <option key={value} value={value}>
            {label}
          </option>
        );
      })}
    </select>
  );
}

export function SelectField({ label, hint, name, ...rest }: Labelled & SelectProps) {
  return (
    <Field {...{ label, hint, name }}>
      {(props) => <Select className="w-full" {...props} {...rest} />}
    </Field>
  );
}

export function CheckboxField({ label, hint, ...rest }: Labelled & ComponentProps<"input">) {
  const error = useFieldError(rest.name);
  return (
    <div>
      <label className="flex w-fit items-center gap-2">
        <input type="checkbox" className="size-4" {...rest} />
        {label}
      </label>
      <FieldNote error={error} hint={hint} />
    </div>
  );
}
