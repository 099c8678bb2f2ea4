import { type ExtensionPoints, type Feature, NAV_SECTIONS, type NavEntry } from "./feature";

export const features: Feature[] = Object.values(
  import.meta.glob<Feature>("../features/*/feature.{ts,tsx}", { eager: true, import: "feature" }),
);

const byOrder = (a: { order: number }, b: { order: number }): number => a.order - b.order;

export const navEntries: NavEntry[] = features
  .flatMap((feature) => feature.nav ?? [])
  .sort((a, b) => NAV_SECTIONS.indexOf(a.section) - NAV_SECTIONS.indexOf(b.section) || byOrder(a, b));

/** What all features contribute to one extension point, in order. Render each inside a `Boundary`. */
export function extensions<Point extends keyof ExtensionPoints>(point: Point): ExtensionPoints[Point][] {
  return features.flatMap((feature): ExtensionPoints[Point][] => feature.extensions?.[point] ?? []).sort(byOrder);
}
