import type { Schemas } from "@/api/client";
import { useCan } from "@/api/session";

export type Job = Schemas["Job"];

export const PYTHON = "python:";

export type Endpoint = Partial<Schemas["Endpoint"]>;

export type HttpConfig = Endpoint & {
  method?: string;
  successOn?: (number | string)[] | null;
  retryOn?: (number | string)[] | null;
  followRedirects?: boolean;
};

export type CommandConfig = {
  command?: string;
  args?: string[];
  shell?: boolean | string;
  dir?: string | null;
  env?: Record<string, string>;
  stdin?: string | null;
};

/** What the server would let this user do with the job. */
export function useRights({ name, handler, config, callbacks }: Job) {
  const isPrivileged =
    handler === "command" || JSON.stringify([config, callbacks]).includes("${secret:");
  const canOperate = useCan("operator") && !name.startsWith("taskflow:");
  const isAdmin = useCan("admin");
  return { canOperate, canChange: canOperate && (isAdmin || !isPrivileged) };
}

/** What it calls or runs, for reading. */
export function actionOf({ handler, config }: Job): string | undefined {
  const { method = "POST", url, command, args = [] } = config as HttpConfig & CommandConfig;
  if (handler === "http") return `${method} ${url}`;
  if (handler !== "command") return undefined;
  const quoted = args.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word)));
  return [command, ...quoted].join(" ");
}
