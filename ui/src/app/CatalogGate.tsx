import type { ReactNode } from "react";
import { Shell } from "./Shell";

/** Decides what fills the window: the shell, or a screen that comes before any catalog is open. */
export function CatalogGate(): ReactNode {
  return <Shell environment="development" catalog={null} />;
}
