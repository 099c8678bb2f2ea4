import { existsSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { withPostgres } from "../support/scratch-database.mjs";
import { expect, expectAccessible, test } from "./fixtures";
import { choose } from "./support/inputs";

const remember = (home: string, ...catalogs: string[]) =>
  writeFileSync(path.join(home, "settings.json"), JSON.stringify({ catalogs }));

test("one click opens the demo, in a catalog of its own", async ({ page, engine, home, shot }) => {
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Welcome to DPF Studio" })).toBeVisible();
  await expectAccessible(page);
  await shot("welcome");
  await page.getByRole("button", { name: "Open the demo" }).click();
  await expect(page.getByRole("button", { name: "Catalog: Demo" })).toBeVisible({ timeout: 45_000 });
  expect((await engine.call("list_definitions", "process")).length).toBeGreaterThan(2);
  expect(existsSync(path.join(home, "catalog.db"))).toBe(false);
});

test("a new local catalog has the chosen environment, and is the one the command uses", async ({ page, dpf }) => {
  await page.goto("/");
  await choose(page, "Environment", "Production");
  await page.getByRole("button", { name: "Create a local catalog" }).click();
  await expect(page.getByRole("banner")).toContainText("catalog.dbProduction");
  expect(JSON.parse((await dpf(["init", "--json"])).stdout).environment).toBe("production");
});

test("opening a database with no catalog adds nothing until asked to", async ({ page, engine, shot }) => {
  await withPostgres(async (url) => {
    await page.goto("/");
    await page.getByRole("button", { name: "Open a catalog" }).click();
    await page.getByLabel("URL").fill(url);
    await page.getByRole("dialog").getByRole("button", { name: "Open", exact: true }).click();
    await expect(page.getByText("This database holds no catalog")).toBeVisible();
    expect((await engine.call("test_catalog", { location: url, password: null })).environment).toBeNull();

    await page.getByRole("button", { name: "Create or upgrade it" }).click();
    await page.getByRole("button", { name: "Test" }).click();
    await expect(page.getByText(/Connected to PostgreSQL .* no catalog yet/)).toBeVisible();
    await choose(page.getByRole("dialog"), "Environment", "UAT");
    await expectAccessible(page);
    await shot("catalog-dialog");
    await page.getByRole("button", { name: "Create", exact: true }).click();
    await expect(page.getByRole("banner")).toContainText("UAT");
    expect((await engine.call("startup", null)).current?.location).toBe(url);
  });
});

test("when last time's catalog is gone, no other opens in its place", async ({ page, dpf, home }) => {
  const [missing, moved] = [path.join(home, "team.db"), path.join(home, "moved.db")];
  await dpf(["init"]);
  await dpf(["--catalog", moved, "init"]);
  remember(home, missing);
  await page.goto("/");
  await expect(page.getByRole("heading", { name: "Your catalog did not open" })).toBeVisible();
  await expect(page.getByRole("alert")).toContainText(`There is no catalog in ${missing}`);
  await expect(page.getByRole("listitem", { name: "catalog.db" })).toBeVisible();

  renameSync(moved, missing);
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByRole("button", { name: "Catalog: team.db" })).toBeVisible();
});

test("a catalog that turns us away asks for its password", async ({ page, dpf, home, shot }) => {
  await withPostgres(async (url, { user, run }) => {
    await dpf(["--catalog", url, "init"]);
    await run(`create role ${user} superuser nologin password 'pass word'`);
    remember(home, url.replace(/\/\/[^@]*@/, `//${user}@`));
    await page.goto("/");
    await expect(page.getByRole("alert")).toContainText("No password was found");
    await expectAccessible(page);
    await shot("reopen");

    await run(`alter role ${user} login`);
    await page.getByLabel("Password", { exact: true }).fill("pass word");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("banner")).toContainText("Development");
  });
});

test.describe(() => {
  test.use({ variables: { DPF_CATALOG: "postgres://etl:hunter2@127.0.0.1/dw" } });
  test("a DPF_CATALOG with a password is refused without showing it", async ({ page }) => {
    await page.goto("/");
    await expect(page.getByRole("alert")).toContainText("DPF_CATALOG cannot be used. A URL must not hold a password");
    expect(await page.content()).not.toContain("hunter2");
  });
});
