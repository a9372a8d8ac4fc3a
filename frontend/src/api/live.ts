/** Live updates. An event only says what is stale: the data always comes from REST. */

import type { Query } from "@tanstack/react-query";
import { useEffect } from "react";
import type { Socket } from "socket.io-client";
import { createStore } from "@/lib/store";
import { queryClient } from "./queries";
import { createRefresher } from "./refresher";

type Room = "all" | `${"run" | "job" | "queue"}:${string}`;

const EVERYTHING = "*";
// Some things change with no event: a wait grows, a worker falls silent.
const SWEEP_MS = 15_000;
const RECONNECT_MS = 3000;

const STALE_AFTER: Record<string, string[]> = {
  "run.progress": ["runs"],
  "job.updated": ["jobs", "schedules", "queues", "runs"],
  "run.updated": [
    "runs",
    "workflows",
    "dlq",
    "queues",
    "jobs",
    "schedules",
    "workers",
    "analytics",
  ],
  "job.removed": ["jobs", "schedules", "queues", "runs", "dlq"],
  "queue.updated": ["queues", "runs"],
  "queue.removed": ["queues"],
  "worker.heartbeat": ["workers"],
  resync: [EVERYTHING],
};

export const connection = createStore<"connecting" | "online" | "offline">("connecting");
export const pausedByUser = createStore(false);
export const holds = createStore(0);

const isPaused = () => pausedByUser.get() || holds.get() > 0 || document.hidden;

function refresher(intervalMs: number) {
  const mark = createRefresher(
    intervalMs,
    (topics) => {
      const predicate = ({ queryKey, meta }: Query) =>
        topics.has(EVERYTHING) || (topics.has(queryKey[0] as string) && !meta?.lazy);
      // A fetch in flight may predate the event. Cancelling it could starve a slow query.
      const busy = queryClient.getQueryCache().findAll({ predicate, fetchStatus: "fetching" });
      mark(...busy.map(({ queryKey }) => queryKey[0] as string));
      void queryClient.invalidateQueries({ predicate }, { cancelRefetch: false });
    },
    isPaused,
  );
  pausedByUser.subscribe(() => mark());
  holds.subscribe(() => mark());
  document.addEventListener("visibilitychange", () => mark());
  return mark;
}

const markStale = refresher(1000);
const markLogStale = refresher(250);

const rooms = new Map<Room, number>();
let socket: Socket | undefined;

/** Returns the function that disconnects. */
export function connect(token: string) {
  let isWanted = true;
  let retry: number | undefined;
  const sweep = setInterval(() => markStale(EVERYTHING), SWEEP_MS);

  async function open() {
    const { io } = await import("socket.io-client");
    if (!isWanted) return;
    const own = io({ transports: ["websocket"], auth: { token }, forceNew: true });
    socket = own;
    own.on("connect", () => {
      connection.set("online");
      for (const room of rooms.keys()) subscribe(room);
    });
    const lost = () => {
      if (!isWanted) return;
      connection.set("offline");
      if (own.active) return;
      // The server turned us away, which socket.io takes as final. REST tells whether the
      // credential has ended, and that leads to the login form.
      retry = window.setTimeout(() => {
        void queryClient.invalidateQueries({ queryKey: ["me"] });
        own.connect();
      }, RECONNECT_MS);
    };
    own.on("disconnect", lost).on("connect_error", lost);
    own.on("run.log", ({ runId }) => markLogStale(`logs:${runId}`));
    own.onAny((event: string) => markStale(...(STALE_AFTER[event] ?? [])));
  }

  open().catch(() => connection.set("offline"));
  return () => {
    isWanted = false;
    clearInterval(sweep);
    clearTimeout(retry);
    socket?.disconnect();
    connection.set("connecting");
  };
}

/** Once in the room, catches up on whatever happened before. */
function subscribe(room: Room) {
  if (socket?.connected) socket.emit("subscribe", { room }, () => markStale(EVERYTHING));
}

/** The frame is always in `all`. A page that follows a log joins `run:<id>` too. */
export function useRoom(room: Room) {
  useEffect(() => {
    const members = rooms.get(room) ?? 0;
    rooms.set(room, members + 1);
    if (!members) subscribe(room);
    return () => {
      const left = (rooms.get(room) ?? 1) - 1;
      if (left) return void rooms.set(room, left);
      rooms.delete(room);
      if (socket?.connected) socket.emit("unsubscribe", { room });
    };
  }, [room]);
}

/** Holds the page still while `active`, and catches up after. `useSelection` calls it. */
export function usePauseRefresh(active: boolean) {
  useEffect(() => {
    if (!active) return;
    holds.set(holds.get() + 1);
    return () => holds.set(holds.get() - 1);
  }, [active]);
}
