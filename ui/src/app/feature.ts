// What a folder in features/ may add to the window. Its feature.ts is read at start-up, so components in it are lazy.
import type { Icon } from "@tabler/icons-react";
import type { ComponentType } from "react";
import type { AccessRole } from "@/api";
import type { Target } from "@/components";

export const NAV_SECTIONS = ["Monitor", "Build", "Notify", "Manage"] as const;

/** It is offered only to someone with this role. Without one, it is for everyone who can read the catalog. */
interface Gated {
  needs?: AccessRole;
}

export interface NavEntry extends Gated {
  section: (typeof NAV_SECTIONS)[number];
  order: number;
  label: string;
  icon: Icon;
  to: string;
  /** Other paths under which this entry is highlighted. */
  alsoUnder?: string[];
}

export interface PaletteAction extends Gated {
  label: string;
  /** Shown on the right and searched too, such as "Process". */
  hint?: string;
  icon?: Icon;
  /** Where to go, what to do, or both. */
  target?: Target;
  run?: () => unknown;
}

export interface Extension<Props> {
  id: string;
  label: string;
  order: number;
  component: ComponentType<Props>;
}

export interface ExtensionPoints {
  processTabs: Extension<{ process: string }>;
  runSections: Extension<{ run: number }>;
  settingsSections: Extension<object>;
}

export interface Feature {
  /** `$name` in a path is a parameter. */
  routes?: (Gated & { path: string; component: ComponentType })[];
  nav?: NavEntry[];
  actions?: PaletteAction[];
  /** Finds objects for the palette as the user types. */
  search?: (text: string) => Promise<PaletteAction[]>;
  /** Shown above every screen: each renders a `Notice` with `banner`, or nothing. */
  notices?: ComponentType[];
  extensions?: { [Point in keyof ExtensionPoints]?: ExtensionPoints[Point][] };
}
