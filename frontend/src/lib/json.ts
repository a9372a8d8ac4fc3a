/** JSON that keeps every digit. Never pass users' data through JSON.parse or structuredClone. */

declare global {
  interface JSON {
    rawJSON(text: string): RawNumber;
    isRawJSON(value: unknown): value is RawNumber;
  }
}

/** A number that JavaScript would not write back as it was, such as 2^53+1 or 1.0. */
type RawNumber = { readonly rawJSON: string };

const USERS_DATA = new Set(["payload", "result", "config", "differences"]);

export function parseJson(text: string): unknown {
  return JSON.parse(text, (_key, value, context?: { source: string }) =>
    typeof value === "number" && context && String(value) !== context.source
      ? JSON.rawJSON(context.source)
      : value,
  );
}

export const formatJson = (value: unknown) => JSON.stringify(value, null, 2) ?? "";

/** An answer of the API: exact inside users' data, and plain numbers everywhere else. */
export const parseAnswer = (text: string) => withPlainNumbers(parseJson(text));

function withPlainNumbers(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (JSON.isRawJSON(value)) return Number(value.rawJSON);
  if (Array.isArray(value)) return value.map(withPlainNumbers);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      USERS_DATA.has(key) ? item : withPlainNumbers(item),
    ]),
  );
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);

/** The merge patch from one document to another, so that an edit sends only what it changed. */
export function mergePatch(before: object, after: object): Record<string, unknown> {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changes: [string, unknown][] = [];
  for (const key of new Set([...old.keys(), ...next.keys()])) {
    const [was, is] = [old.get(key) ?? null, next.get(key) ?? null];
    if (JSON.stringify(was) === JSON.stringify(is)) continue;
    changes.push([key, isObject(was) && isObject(is) ? mergePatch(was, is) : is]);
  }
  return Object.fromEntries(changes);
}
