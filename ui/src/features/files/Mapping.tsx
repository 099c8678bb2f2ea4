import { Select } from "@mantine/core";
import { IconArrowRight } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { FilePreview } from "@/api";
import classes from "./files.module.css";

/** No column has this name. */
const LEAVE_OUT = "\0";

interface MappingProps {
  preview: FilePreview;
  onMap: (position: number, target: string | null) => void;
}

export function Mapping({ preview, onMap }: MappingProps): ReactNode {
  const choices = [{ value: LEAVE_OUT, label: "Leave out" }, ...(preview.table_columns ?? [])];
  // Headers can repeat or be empty, so a column is known by its position.
  const columns = preview.columns.map((column, position) => ({ ...column, position }));
  return (
    <ul className={classes.mapping} aria-label="Columns">
      {columns.map(({ name, target, type_name, problem, position }) => {
        const label = name || `Column ${position + 1}`;
        return (
          <li key={position}>
            <span title={label}>{label}</span>
            <IconArrowRight size={14} aria-hidden />
            <Select
              aria-label={`Table column for ${label}`}
              placeholder="Pick a column"
              searchable
              allowDeselect={false}
              comboboxProps={{ keepMounted: false }}
              data={choices}
              value={problem ? null : (target ?? LEAVE_OUT)}
              error={problem !== null}
              onChange={(chosen) => onMap(position, chosen === LEAVE_OUT ? null : chosen)}
            />
            <span className={problem ? classes.problem : classes.type} title={problem ?? undefined}>
              {problem ? "Not matched" : type_name}
            </span>
          </li>
        );
      })}
    </ul>
  );
}
