import { Button, Group, Loader } from "@mantine/core";
import {
  type Icon,
  IconAlertCircle,
  IconAlertTriangle,
  IconCircleCheck,
  IconInbox,
  IconInfoCircle,
} from "@tabler/icons-react";
import type { ReactNode } from "react";
import { toApiError } from "@/api/errors";
import { type Tone, toneStyle } from "@/theme/colors";
import classes from "./states.module.css";

interface EmptyStateProps {
  icon?: Icon;
  title: string;
  /** What to do next. */
  children: ReactNode;
  action?: ReactNode;
  tone?: Tone;
}

export function EmptyState({ icon: Glyph = IconInbox, title, children, action, tone }: EmptyStateProps): ReactNode {
  return (
    <div className={classes.centre} style={toneStyle(tone ?? "gray")}>
      <Glyph size={40} className={classes.emblem} />
      <div className={classes.title}>{title}</div>
      <div className={classes.advice}>{children}</div>
      {action && (
        <Group gap="xs" mt="sm">
          {action}
        </Group>
      )}
    </div>
  );
}

export function Loading({ height }: { height?: number | string }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className={`${classes.centre} ${classes.loading}`} style={{ height }}>
      <Loader size={20} color="gray" />
    </div>
  );
}

export function ErrorState({ error, onRetry }: { error: unknown; onRetry?: () => void }): ReactNode {
  const { kind, message } = toApiError(error);
  const retry = onRetry && (
    <Button variant="default" onClick={() => onRetry()}>
      Try again
    </Button>
  );
  const title = kind === "not_found" ? "Not found" : "This could not be shown";
  return (
    <EmptyState icon={IconAlertCircle} tone="red" title={title} action={retry}>
      <span role="alert">{message}</span>
    </EmptyState>
  );
}

const NOTICE_ICONS = { blue: IconInfoCircle, green: IconCircleCheck, yellow: IconAlertTriangle, red: IconAlertCircle };

interface NoticeProps {
  tone?: keyof typeof NOTICE_ICONS;
  title?: ReactNode;
  children?: ReactNode;
  action?: ReactNode;
  /** A strip from edge to edge, above a screen or a table. */
  banner?: boolean;
}

export function Notice({ tone = "blue", title, children, action, banner = false }: NoticeProps): ReactNode {
  const Glyph = NOTICE_ICONS[tone];
  return (
    <div
      role={tone === "red" ? "alert" : "status"}
      className={classes.notice}
      data-banner={banner}
      style={toneStyle(tone)}
    >
      <Glyph size={16} />
      <div className={classes.noticeText}>
        {title && <strong>{title} </strong>}
        {children}
      </div>
      {action && <div className={classes.noticeAction}>{action}</div>}
    </div>
  );
}

/** An error with each of its problems, in place. Renders nothing without one. */
export function ErrorNotice({ error, banner }: { error: unknown; banner?: boolean }): ReactNode {
  if (!error) return null;
  const { message, problems } = toApiError(error);
  const details = new Set(problems.map((problem) => problem.message).filter((text) => !message.includes(text)));
  return (
    <Notice tone="red" banner={banner}>
      {[message, ...details].join("\n")}
    </Notice>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: unknown; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** Shows a query's loading or error state, then its data. A failed refresh keeps the data, and any draft, on screen. */
export function Loaded<Data>({ query, children }: LoadedProps<Data>): ReactNode {
  if (query.data === undefined) {
    return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
  }
  return (
    <>
      <ErrorNotice error={query.error} banner />
      {children(query.data)}
    </>
  );
}
