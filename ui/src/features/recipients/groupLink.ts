import type { Target } from "@/components";

export const groupLink = (group: string): Target => ({ to: "/recipients", search: { tab: "groups", group } });
