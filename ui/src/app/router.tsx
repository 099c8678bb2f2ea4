import { createHashHistory, createRootRoute, createRoute, createRouter } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useLiveUpdates } from "@/api/cache";
import { closeWindow } from "@/api/window";
import { Boundary, ConfirmHost, EmptyState, ErrorState, useShortcut } from "@/components";
import { ScreenGate } from "./access";
import { CatalogGate } from "./CatalogGate";
import { features } from "./registry";

function Root(): ReactNode {
  useLiveUpdates();
  useShortcut("ctrl+Q", closeWindow);
  return (
    <>
      <CatalogGate />
      <ConfirmHost />
    </>
  );
}

const root = createRootRoute({ component: Root });

const screens = features
  .flatMap((feature) => feature.routes ?? [])
  .map(({ path, needs, component: Screen }) =>
    createRoute({
      getParentRoute: () => root,
      path,
      // One process's draft must never carry over to the next process.
      remountDeps: ({ params }) => params,
      component: () => (
        <Boundary>
          <ScreenGate needs={needs}>
            <Screen />
          </ScreenGate>
        </Boundary>
      ),
    }),
  );

function stringifySearch(search: Record<string, string | undefined>): string {
  const given = Object.entries(search).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export const router = createRouter({
  routeTree: root.addChildren(screens),
  history: createHashHistory(),
  // The default reads values as JSON, which would turn a process named 2024 into a number.
  parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
  stringifySearch,
  defaultErrorComponent: ({ error, reset }) => <ErrorState error={error} onRetry={reset} />,
  defaultNotFoundComponent: () => (
    <EmptyState title="There is nothing here">Pick a screen on the left, or press Ctrl+K to search.</EmptyState>
  ),
});
