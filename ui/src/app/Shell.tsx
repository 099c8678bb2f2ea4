import { ActionIcon, Badge, Tooltip, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconMoon, IconSun } from "@tabler/icons-react";
import { Outlet } from "@tanstack/react-router";
import { createElement, type ReactNode, use } from "react";
import { usePulse } from "@/api";
import {
  Boundary,
  type Environment,
  EnvironmentBadge,
  EnvironmentContext,
  Logo,
  Notice,
  ROLES,
  RolesContext,
} from "@/components";
import { Palette } from "./Palette";
import { features } from "./registry";
import classes from "./Shell.module.css";
import { Sidebar } from "./Sidebar";

interface ShellProps {
  environment: Environment;
  /** The open catalog's name, or a menu that switches it. */
  catalog: ReactNode;
}

const notices = features
  .flatMap((feature) => feature.notices ?? [])
  .map((notice, key) => createElement(Boundary, { key, fallback: null }, createElement(notice)));

export function Shell({ environment, catalog }: ShellProps): ReactNode {
  return (
    <EnvironmentContext value={environment}>
      <div className={classes.shell} data-environment={environment}>
        <header className={classes.header}>
          <div className={classes.brand}>
            <Logo size={20} />
            DPF Studio
          </div>
          <div className={classes.catalog}>
            {catalog}
            <EnvironmentBadge environment={environment} />
            <RoleBadges />
          </div>
          <Palette />
          <SchemeSwitch />
        </header>
        <Sidebar />
        <main className={classes.main}>
          <OutageNotice />
          {notices}
          <Outlet />
        </main>
      </div>
    </EnvironmentContext>
  );
}

/** Explains why some controls are missing. An architect misses none. */
function RoleBadges(): ReactNode {
  const roles = use(RolesContext);
  if (roles.includes("architect")) return null;
  return roles
    .filter((role) => role !== "viewer" || roles.length === 1)
    .map((role) => (
      <Badge key={role} color="gray" flex="none" title={ROLES[role].may}>
        {ROLES[role].label}
      </Badge>
    ));
}

function OutageNotice(): ReactNode {
  const { error } = usePulse();
  if (!error) return null;
  return (
    <Notice banner tone="red" title="What you see may be out of date.">
      {error.message}
    </Notice>
  );
}

function SchemeSwitch(): ReactNode {
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === "dark" ? "light" : "dark";
  const label = `Switch to ${other} colours`;
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} onClick={() => setColorScheme(other)}>
        {other === "dark" ? <IconMoon size={16} /> : <IconSun size={16} />}
      </ActionIcon>
    </Tooltip>
  );
}
