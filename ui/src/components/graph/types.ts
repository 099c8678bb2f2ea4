import type { Icon } from "@tabler/icons-react";
import type { Status } from "../status";

export interface GraphNode {
  id: string;
  label: string;
  /** A second line, such as the step's kind. */
  detail?: string;
  icon?: Icon;
  status?: Status;
  /** Drawn with a dashed border, as for a disabled step. */
  muted?: boolean;
  /** Has a problem that the user must fix. */
  invalid?: boolean;
}

/** `to` comes after `from`. */
export interface GraphEdge {
  from: string;
  to: string;
}
