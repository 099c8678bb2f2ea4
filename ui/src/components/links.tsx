import { Anchor, type AnchorProps, Button, type ButtonProps } from "@mantine/core";
import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";

/** A place in the window. Users' names go in `params` or `search`, which escape them, and never into `to`. */
export interface Target {
  to: string;
  params?: Record<string, string>;
  search?: Record<string, string | undefined>;
}

export function TextLink({ target, ...props }: AnchorProps & { target: Target; children: ReactNode }): ReactNode {
  return <Anchor inherit {...props} renderRoot={(root) => <Link {...root} {...target} />} />;
}

export function LinkButton({ target, ...props }: ButtonProps & { target: Target }): ReactNode {
  return <Button {...props} renderRoot={(root) => <Link {...root} {...target} />} />;
}
