import { Link, useLocation } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { useNavEntries } from "./access";
import { NAV_SECTIONS, type NavEntry } from "./feature";
import classes from "./Shell.module.css";

function covers({ to, alsoUnder = [] }: NavEntry, pathname: string): boolean {
  return [to, ...alsoUnder].some((path) => pathname === path || pathname.startsWith(`${path}/`));
}

export function Sidebar(): ReactNode {
  const { pathname } = useLocation();
  const offered = useNavEntries();
  const sections = NAV_SECTIONS.map((name) => ({
    name,
    entries: offered.filter((entry) => entry.section === name),
  })).filter(({ entries }) => entries.length > 0);
  return (
    <nav className={classes.sidebar} aria-label="Screens">
      {sections.map(({ name, entries }) => (
        <div key={name}>
          <div className={classes.sectionName}>{name}</div>
          {entries.map((entry) => (
            <Link key={entry.to} to={entry.to} className={classes.link} data-current={covers(entry, pathname)}>
              <entry.icon size={16} />
              {entry.label}
            </Link>
          ))}
        </div>
      ))}
    </nav>
  );
}
