/** The icon of each noun. Take any other straight from lucide-react. */
export {
  Activity as RunIcon,
  Boxes as JobIcon,
  Layers as QueueIcon,
  LayoutDashboard as OverviewIcon,
  MailWarning as DeadLetterIcon,
  Server as WorkerIcon,
  Settings2 as AdminIcon,
  Workflow as WorkflowIcon,
} from "lucide-react";
