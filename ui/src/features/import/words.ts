import type { Fidelity, Presence } from "@/api";
import type { Status } from "@/components";

/** The worst first. */
export const FIDELITIES = {
  unfinished: { label: "Unfinished", heading: "To do", status: "failed" },
  changed: { label: "Changed", heading: "What is different", status: "warning" },
  exact: { label: "Exact", heading: "Good to know", status: "success" },
} satisfies Record<Fidelity, { label: string; heading: string; status: Status }>;

export const WORST_FIRST = Object.keys(FIDELITIES) as Fidelity[];

export const PRESENCES = { new: "", same: "Imported", different: "Differs" } satisfies Record<Presence, string>;
