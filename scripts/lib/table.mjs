/**
 * Lines up cells in columns.
 * @param {string[][]} rows
 */
export function formatTable(rows) {
  const width = (/** @type {number} */ column) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const line = (/** @type {string[]} */ row) => row.map((cell, column) => cell.padEnd(width(column))).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}
