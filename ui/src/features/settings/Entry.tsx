import { IconDatabase, IconFileDatabase } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Dialect } from "@/api";
import { KINDS } from "./address/address";
import classes from "./Entry.module.css";

interface EntryProps {
  name: string;
  dialect: Dialect;
  location: string;
  /** After the kind of database. */
  remark?: ReactNode;
  actions: ReactNode;
  /** Below it, such as a test's outcome. */
  children?: ReactNode;
}

export function Entries({ children }: { children: ReactNode }): ReactNode {
  return <ul className={classes.list}>{children}</ul>;
}

/** One database in a list of catalogs or connections. */
export function Entry({ name, dialect, location, remark, actions, children }: EntryProps): ReactNode {
  const Glyph = dialect === "sqlite" ? IconFileDatabase : IconDatabase;
  return (
    <li className={classes.entry} aria-label={name}>
      <div className={classes.row}>
        <Glyph size={20} />
        <div className={classes.text}>
          <div className={classes.title}>
            <strong>{name}</strong>
            <span>{KINDS[dialect].label}</span>
            {remark}
          </div>
          <code title={location}>{location}</code>
        </div>
        {actions}
      </div>
      {children}
    </li>
  );
}
