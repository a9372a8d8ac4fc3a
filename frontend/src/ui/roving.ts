import type { KeyboardEvent } from "react";

/** Moves the focus among a widget's buttons with the arrow keys, Home and End. */
export function moveFocus(event: KeyboardEvent<HTMLElement>, back: string, forward: string) {
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>("button:enabled")];
  const at = items.indexOf(document.activeElement as HTMLElement);
  const to = { [back]: at - 1, [forward]: (at + 1) % items.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  items.at(to)?.focus();
  return items.at(to);
}
