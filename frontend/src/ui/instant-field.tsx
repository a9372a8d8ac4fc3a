import type { ComponentProps } from "react";
import { TextField } from "./fields";
import type { FormValues } from "./form-values";

function localText(at: string) {
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** In local time. Read it with `instantOf`. */
export function InstantField({
  at,
  ...rest
}: ComponentProps<typeof TextField> & { at?: string | null }) {
  return (
    <TextField
      type="datetime-local"
      step={1}
      max="8999-12-31T00:00"
      defaultValue={at ? localText(at) : ""}
      {...rest}
    />
  );
}

/** If untouched, `at` itself: the field drops fractions of a second, and which of a repeated hour. */
export function instantOf(values: FormValues, name: string, at?: string | null) {
  const typed = values.time(name);
  return at && typed === new Date(localText(at)).toISOString() ? at : typed;
}
