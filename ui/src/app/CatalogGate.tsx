import type { ReactNode } from "react";
import { useOperation } from "@/api";
import { Boundary, ErrorState, Loading, RolesContext } from "@/components";
import { lazy } from "@/components/lazy";
import { CatalogSwitcher } from "./CatalogSwitcher";
import { Shell } from "./Shell";
import classes from "./Shell.module.css";

const Welcome = lazy(() => import("@/features/welcome/Welcome"));

/** Decides what fills the window: the shell, or the screen that comes before any catalog is open. */
export function CatalogGate(): ReactNode {
  const { data: startup, error, refetch } = useOperation("startup", null);
  if (startup?.current) {
    const { current, known } = startup;
    return (
      <RolesContext value={current.access.roles}>
        <Shell environment={current.environment} catalog={<CatalogSwitcher current={current} known={known} />} />
      </RolesContext>
    );
  }
  const waiting = error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  return (
    <main className={classes.gate}>
      <Boundary>{startup ? <Welcome startup={startup} /> : waiting}</Boundary>
    </main>
  );
}
