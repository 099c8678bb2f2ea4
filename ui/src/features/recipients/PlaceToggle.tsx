import type { KeyboardEvent, ReactNode } from "react";
import type { Field, Notification, Place } from "@/api";
import { useCan } from "@/components";
import classes from "./recipients.module.css";
import { describe, FIELD_LABELS, FIELDS } from "./words";

interface PlaceToggleProps {
  who: string;
  notification: Notification;
  place: Place | undefined;
  /** Hides the unchosen fields until the row is pointed at. */
  quiet?: boolean;
  onChange: (field: Field | null) => void;
}

/** The arrow keys move between the buttons of a table: sideways in a row, and up and down in a column. */
function moveFocus(event: KeyboardEvent<HTMLButtonElement>): void {
  const buttonsOf = (row: Element | null | undefined): HTMLElement[] => [
    ...(row?.querySelectorAll<HTMLElement>("[aria-pressed]") ?? []),
  ];
  const row = event.currentTarget.closest("tr");
  const index = buttonsOf(row).indexOf(event.currentTarget);
  const target = {
    ArrowLeft: buttonsOf(row)[index - 1],
    ArrowRight: buttonsOf(row)[index + 1],
    ArrowUp: buttonsOf(row?.previousElementSibling)[index],
    ArrowDown: buttonsOf(row?.nextElementSibling)[index],
  }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}

export function PlaceToggle({ who, notification, place, quiet = false, onChange }: PlaceToggleProps): ReactNode {
  const canEdit = useCan("recipient_admin");
  const byGroup = place?.through[0];
  const fields = notification.kind === "report" && notification.on ? FIELDS.slice(0, 1) : FIELDS;
  return (
    <span className={classes.toggle} data-quiet={quiet}>
      {fields.map((field) => {
        const chosen = place?.direct === field;
        // A group's more visible field would win, so choosing this one would change nothing.
        const overruled = byGroup && !chosen && FIELDS.indexOf(field) > FIELDS.indexOf(byGroup.field);
        const through = byGroup?.field === field;
        return (
          <button
            key={field}
            type="button"
            aria-label={`${FIELD_LABELS[field]}: ${who}, ${describe(notification)}`}
            aria-pressed={chosen}
            aria-disabled={overruled || !canEdit}
            data-through={through}
            title={
              through || overruled ? `${FIELD_LABELS[byGroup.field]} through the group ${byGroup.group}` : undefined
            }
            onClick={() => overruled || !canEdit || onChange(chosen ? null : field)}
            onKeyDown={moveFocus}
          >
            {FIELD_LABELS[field]}
          </button>
        );
      })}
    </span>
  );
}
