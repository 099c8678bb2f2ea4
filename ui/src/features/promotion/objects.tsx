import { Badge } from "@mantine/core";
import type { ReactNode } from "react";
import type { ComparedObject, ObjectId, Standing } from "@/api";
import { ENVIRONMENTS, type Environment } from "@/components";
import type { Tone } from "@/theme/colors";
import { KIND_LABELS } from "../health/findings";

const STANDINGS = {
  new: { label: "New", tone: "green" },
  changed: { label: "Changed", tone: "blue" },
  same: { label: "Same", tone: "gray" },
  only_in_target: { label: "Only there", tone: "gray" },
} satisfies Record<Standing, { label: string; tone: Tone }>;

/** Unique within a comparison. */
export const titleOf = ({ kind, name }: ObjectId): string => `${KIND_LABELS[kind]} ${name}`;

export const isPromotable = ({ standing }: ComparedObject): boolean => standing === "new" || standing === "changed";

/** An environment as a word within a sentence. */
export const placeOf = (environment: Environment): string =>
  environment === "uat" ? ENVIRONMENTS.uat.label : environment;

export function StandingBadge({ standing }: { standing: Standing }): ReactNode {
  return <Badge color={STANDINGS[standing].tone}>{STANDINGS[standing].label}</Badge>;
}
