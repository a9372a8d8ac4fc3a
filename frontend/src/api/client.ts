import { parseAnswer } from "@/lib/json";
import { stringifySearch } from "@/lib/search";
import type { components, paths } from "./schema";
import { token } from "./token";

const PREFIX = "/api/v1";

export type Schemas = components["schemas"];

type Method = "get" | "post" | "put" | "patch" | "delete";
type Routes = { [P in keyof paths as P extends `/api/v1${infer Rest}` ? Rest : never]: paths[P] };
export type Path<M extends Method> = {
  [P in keyof Routes]: Routes[P][M] extends { responses: unknown } ? P : never;
}[keyof Routes];
type Operation<M extends Method, P extends keyof Routes> = NonNullable<Routes[P][M]>;
type JsonOf<T> = T extends { content: { "application/json": infer Body } } ? Body : undefined;

export type Options<M extends Method, P extends keyof Routes> =
  Operation<M, P> extends { parameters: infer Parameters; requestBody?: infer Body }
    ? Omit<Parameters, "cookie"> & { body?: JsonOf<Body>; signal?: AbortSignal }
    : never;
export type Answer<M extends Method, P extends keyof Routes> =
  Operation<M, P> extends { responses: infer All }
    ? JsonOf<All[Exclude<keyof All, "default">]>
    : never;
/** The options may be left out unless the path has parameters. */
export type Arguments<O> = object extends O ? [options?: O] : [options: O];

/** A problem document, or a form's own complaint about a field. Status 0 is no answer at all. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly field?: string | null,
  ) {
    super(detail);
  }
}

export const invalid = (field: string, reason: string) =>
  new ApiError(400, `${field}: ${reason}`, field);

type AnyOptions = {
  path?: Record<string, unknown>;
  query?: Record<string, unknown>;
  header?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
};

async function send(method: Method, template: string, options: AnyOptions = {}) {
  const path = template.replace(/{(\w+)}/g, (_, name) =>
    encodeURIComponent(String(options.path?.[name])),
  );
  const bearer = token.get();
  const body = options.body instanceof Blob ? options.body : JSON.stringify(options.body);
  const response = await fetch(PREFIX + path + stringifySearch(options.query ?? {}), {
    method: method.toUpperCase(),
    headers: {
      ...(bearer && { Authorization: `Bearer ${bearer}` }),
      ...(body && { "Content-Type": "application/json" }),
      ...options.header,
    },
    body,
    signal: options.signal,
  }).catch((error) => {
    throw options.signal?.aborted ? error : new ApiError(0, "the server cannot be reached");
  });
  if (response.ok) return response;
  // A late answer to an old token must not end the session that replaced it.
  if (response.status === 401 && bearer === token.get()) token.set(null);
  // A proxy's error page is no problem document.
  const problem: Partial<Schemas["Problem"]> = await response.json().catch(() => ({}));
  const detail = problem.detail ?? `the server answered with status ${response.status}`;
  throw new ApiError(response.status, detail, problem.field);
}

export async function request<T>(method: Method, path: string, options?: unknown): Promise<T> {
  const text = await (await send(method, path, options as AnyOptions)).text();
  return (text ? parseAnswer(text) : undefined) as T;
}

const caller =
  <M extends Method>(method: M) =>
  <P extends Path<M>>(path: P, ...[options]: Arguments<Options<M, P>>) =>
    request<Answer<M, P>>(method, path, options);

/** `api.post("/queues/{queue}/pause", { path: { queue } })`. A refusal throws an `ApiError`. */
export const api = {
  get: caller("get"),
  post: caller("post"),
  put: caller("put"),
  patch: caller("patch"),
  delete: caller("delete"),
  /** An answer that is not JSON, for `saveFile`. */
  blob: async <P extends Path<"get">>(path: P, ...[options]: Arguments<Options<"get", P>>) =>
    (await send("get", path, options as AnyOptions)).blob(),
};
