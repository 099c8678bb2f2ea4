import type { Locator, Page } from "@playwright/test";

/** Picks an option in a Select. Its list is a portal, outside the dialog that holds the input. */
export async function choose(within: Page | Locator, label: string, option: string): Promise<void> {
  const input = within.getByRole("combobox", { name: label, exact: true });
  await input.click();
  await input.page().getByRole("option", { name: option, exact: true }).click();
}
