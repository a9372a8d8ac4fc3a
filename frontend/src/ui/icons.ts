/** The icon of each noun. Take any other straight from lucide-react. */
export {
  Activity as RunIcon,
  Boxes as JobIcon,
  Layers as QueueIcon,
  LayoutDashboard as OverviewIcon,
  MailWarning as DeadLetterIcon,
  Server as WorkerIcon,
  Settings2 as AdminIcon,
} from "lucide-react";
