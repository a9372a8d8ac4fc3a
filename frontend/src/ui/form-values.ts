import { invalid } from "@/api/client";
import { parseDuration } from "@/lib/format";
import { parseJson } from "@/lib/json";

/** A form's fields by name. A blank one is `undefined`; a bad one throws, and is shown at its field. */
export class FormValues {
  constructor(private readonly data: FormData) {}

  /** Exactly as typed, and `""` when blank. */
  raw(name: string): string {
    return String(this.data.get(name) ?? "");
  }

  text(name: string): string | undefined {
    return this.raw(name).trim() || undefined;
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (!/^-?\d{1,15}(\.\d+)?$/.test(text)) throw invalid(name, "must be a number");
    return Number(text);
  }

  /** In milliseconds. */
  duration(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const ms = parseDuration(text);
    if (ms === undefined) throw invalid(name, "must be a duration such as 90s, 5m, 2h or 1d");
    return ms;
  }

  /** A `datetime-local` field, as an instant. */
  time(name: string): string | undefined {
    const text = this.text(name);
    return text && new Date(text).toISOString();
  }

  json(name: string): unknown {
    const text = this.text(name);
    try {
      return text === undefined ? undefined : parseJson(text);
    } catch (error) {
      throw invalid(name, `is not JSON: ${(error as Error).message}`);
    }
  }

  /** The rows of a `KeyValueField`. */
  pairs(name: string): Record<string, string> {
    const rows: [string, string][] = JSON.parse(this.raw(name) || "[]");
    const pairs = new Map<string, string>();
    for (const [typed, value] of rows) {
      const key = typed.trim();
      if (!key && value) throw invalid(name, "has a value with no name");
      if (pairs.has(key)) throw invalid(name, `has ${key} twice`);
      if (key) pairs.set(key, value);
    }
    return Object.fromEntries(pairs);
  }
}
