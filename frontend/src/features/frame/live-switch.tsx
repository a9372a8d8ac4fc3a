import { Pause, Play } from "lucide-react";
import { connection, holds, pausedByUser } from "@/api/live";
import { Dot } from "@/ui/badge";
import { IconButton } from "@/ui/button";
import type { Tone } from "@/ui/tone";

function useLiveState(): [string, Tone] {
  const [state, paused, held] = [connection.useValue(), pausedByUser.useValue(), holds.useValue()];
  if (state === "offline") return ["Offline", "danger"];
  if (paused || held) return ["Paused", "warn"];
  return state === "online" ? ["Live", "ok"] : ["Connecting", "muted"];
}

export function LiveSwitch() {
  const [text, tone] = useLiveState();
  const paused = pausedByUser.useValue();
  return (
    <div className="flex items-center gap-2 text-muted text-xs">
      <Dot tone={tone} />
      <span role="status" aria-label="Live updates">
        {text}
      </span>
      <IconButton
        icon={paused ? Play : Pause}
        label={paused ? "Resume live refresh" : "Pause live refresh"}
        onClick={() => pausedByUser.set(!paused)}
      />
    </div>
  );
}
