import { Tabs, Title } from "@mantine/core";
import { IconChevronRight } from "@tabler/icons-react";
import { type ReactNode, useId } from "react";
import type { AccessRole } from "@/api/bindings";
import { Editable } from "./access";
import { Boundary } from "./Boundary";
import classes from "./layout.module.css";
import { type Target, TextLink } from "./links";

interface PaneProps {
  children: ReactNode;
  /** Keeps a form to a readable width. */
  narrow?: boolean;
  /** Its fields are read-only without this role. */
  editedBy?: AccessRole;
}

/** A padded area that scrolls, with even gaps between its children. */
export function Pane({ children, narrow = false, editedBy = "viewer" }: PaneProps): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <div className={classes.pane} tabIndex={0}>
      <div className={classes.paneContent} data-narrow={narrow}>
        <Editable needs={editedBy}>{children}</Editable>
      </div>
    </div>
  );
}

interface PageProps {
  title: string;
  parent?: { label: string; target: Target };
  /** Beside the title: a status, a count, a few words. */
  meta?: ReactNode;
  actions?: ReactNode;
  /** These fill the page from edge to edge; wrap them in a `Pane` for padding and scrolling. */
  children: ReactNode;
}

export function Page({ title, parent, meta, actions, children }: PageProps): ReactNode {
  return (
    <div className={classes.fill}>
      <div className={classes.header}>
        {parent && (
          <span className={classes.parent}>
            <TextLink target={parent.target} c="dimmed">
              {parent.label}
            </TextLink>
            <IconChevronRight size={14} />
          </span>
        )}
        <Title order={1}>{title}</Title>
        <div className={classes.meta}>{meta}</div>
        <div className={classes.actions}>{actions}</div>
      </div>
      {children}
    </div>
  );
}

interface PageTabsProps {
  tabs: { id: string; label: string; count?: number; content: ReactNode }[];
  /** The first tab when undefined or unknown. */
  value: string | undefined;
  onChange: (id: string) => void;
}

/** Tabs that fill what is left of a page or a pane. Only the open one is mounted. */
export function PageTabs({ tabs, value, onChange }: PageTabsProps): ReactNode {
  const open = tabs.find((tab) => tab.id === value) ?? tabs[0];
  return (
    <Tabs className={classes.fill} value={open?.id} onChange={(id) => id && onChange(id)} keepMounted={false}>
      <Tabs.List className={classes.tabs}>
        {tabs.map(({ id, label, count }) => (
          <Tabs.Tab key={id} value={id}>
            {label} {count !== undefined && <span className={classes.count}>{count}</span>}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {open && (
        <Tabs.Panel key={open.id} value={open.id} className={classes.fill}>
          <Boundary>{open.content}</Boundary>
        </Tabs.Panel>
      )}
    </Tabs>
  );
}

/** Search, filters and buttons above a table or a graph. */
export function Toolbar({ children, actions }: { children?: ReactNode; actions?: ReactNode }): ReactNode {
  return (
    <div className={classes.toolbar}>
      {children}
      {actions && <div className={classes.actions}>{actions}</div>}
    </div>
  );
}

interface SplitProps {
  first: ReactNode;
  second: ReactNode;
  /** The size of `first`, in pixels or as any CSS length. */
  size?: number | string;
  /** One above the other. */
  stacked?: boolean;
}

/** A list beside its detail, or an editor above its results. */
export function Split({ first, second, size = "clamp(280px, 28%, 440px)", stacked = false }: SplitProps): ReactNode {
  return (
    <div className={classes.split} data-stacked={stacked}>
      <div className={classes.fill} style={{ flex: "none", [stacked ? "height" : "width"]: size }}>
        {first}
      </div>
      <div className={classes.fill}>{second}</div>
    </div>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table, a Gantt chart or a graph. */
  flush?: boolean;
  children: ReactNode;
}

/** A titled card. */
export function Section({ title, description, actions, flush = false, children }: SectionProps): ReactNode {
  const titleId = useId();
  return (
    <section className={classes.section} aria-labelledby={titleId}>
      <div className={classes.sectionHeader}>
        <Title order={2} size="h3" id={titleId}>
          {title}
        </Title>
        <div className={classes.description}>{description}</div>
        <div className={classes.actions}>{actions}</div>
      </div>
      <div className={classes.sectionBody} data-flush={flush}>
        {children}
      </div>
    </section>
  );
}

/** A row of labelled values. Undefined ones are left out. */
export function Facts({ items }: { items: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className={classes.facts}>
      {Object.entries(items)
        .filter(([, value]) => value !== undefined)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
