import { useEffect, useEffectEvent, useRef } from "react";
import type { Worker } from "./worker";

/** Refetches a `lazy` query at each heartbeat, which is much rarer than a busy worker's events. */
export function useRefetchOnHeartbeat(
  { heartbeatAt }: Worker,
  query: { refetch: (options: { cancelRefetch: boolean }) => unknown },
) {
  const seen = useRef(heartbeatAt);
  const refetch = useEffectEvent(() => query.refetch({ cancelRefetch: false }));
  useEffect(() => {
    if (seen.current !== heartbeatAt) refetch();
    seen.current = heartbeatAt;
  }, [heartbeatAt]);
}
