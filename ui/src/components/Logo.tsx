import type { ReactNode } from "react";
import icon from "../../../src-tauri/icons/icon.svg";

export function Logo({ size }: { size: number }): ReactNode {
  return <img src={icon} alt="" width={size} height={size} />;
}
