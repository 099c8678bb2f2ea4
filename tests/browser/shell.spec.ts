import { expect, expectAccessible, test } from "./fixtures";

test.beforeEach(({ dpf }) => dpf(["init"]));

test("Ctrl+K finds screens and objects by keyboard alone", async ({ page, engine, shot }) => {
  await page.goto("/#/settings");
  await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
  const value = {
    number: 50777,
    message: "Stock is negative",
    severity: "error" as const,
    group: "",
    applications: [],
    advice: "",
  };
  await engine.call("save_definition", { definition: { kind: "business_error", value }, replaces: null });

  await page.keyboard.press("Control+K");
  await expect(page.getByRole("option", { name: "Business errors Screen" })).toBeVisible();
  await expectAccessible(page);
  await shot("palette");
  await page.keyboard.type("is negative");
  await expect(page.getByRole("option")).toHaveText([/50777 Stock is negative/]);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Business error 50777" })).toBeVisible();

  await page.keyboard.press("Control+K");
  await page.keyboard.type("new conn");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog", { name: "New connection" }).getByLabel("Name", { exact: true })).toBeFocused();
});

test("the colours follow the system until the user chooses, and the choice lasts", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("/#/settings");
  const html = page.locator("html");
  await expect(html).toHaveAttribute("data-mantine-color-scheme", "dark");
  await page.getByRole("button", { name: "Switch to light colours" }).click();
  await page.reload();
  await expect(html).toHaveAttribute("data-mantine-color-scheme", "light");
});

test("unsaved work asks before another screen, another catalog or closing", async ({ page, engine, native }) => {
  await engine.call("open_catalog", { address: { location: "other.db", password: null }, create: "staging" });
  await engine.call("open_catalog", { address: { location: "catalog.db", password: null }, create: null });
  await page.goto("/#/business-errors?number=new");
  const message = page.getByLabel("Message");
  await message.fill("Half done");
  await expect.poll(() => native.unsaved).toBe(true);

  const answer = (button: string) => page.getByRole("dialog").getByRole("button", { name: button }).click();
  const switchCatalog = async () => {
    await page.getByRole("button", { name: "Catalog: catalog.db" }).click();
    await page.getByRole("menuitem", { name: "other.db" }).click();
  };
  await page.getByRole("link", { name: "Settings" }).click();
  await answer("Keep editing");
  await switchCatalog();
  await answer("Keep editing");
  await expect(message).toHaveValue("Half done");
  expect((await engine.call("startup", null)).current?.name).toBe("catalog.db");

  await switchCatalog();
  await answer("Discard");
  await expect(page.getByRole("banner")).toContainText("other.dbStaging");
  await expect.poll(() => native.unsaved).toBe(false);
});

test("an environment changed by the command shows without a reload", async ({ page, dpf }) => {
  await page.goto("/#/settings");
  await expect(page.getByRole("banner")).toContainText("Development");
  await dpf(["init", "--environment", "production"]);
  await expect(page.getByRole("banner")).toContainText("Production");
});
