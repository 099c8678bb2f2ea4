import { writeFile } from "node:fs/promises";
import path from "node:path";
import type { Page } from "@playwright/test";
import { startPostgres } from "../support/postgres.mjs";
import { psql, withPostgres } from "../support/scratch-database.mjs";
import { test as base, expect, expectAccessible } from "./fixtures";
import { button, field, processOn, sqlStep } from "./support/processes";

const PASSWORD = "correct-horse-battery";
const DEFINITIONS = [
  '[[connection]]\nname = "dw"\nurl = "sqlite:dw.db"',
  '[[recipient]]\nemail = "dba@example.com"\nname = "On-call DBA"\ngroups = ["dba"]',
  '[[business_error]]\nnumber = 51001\nmessage = "No customer"',
  '[[report]]\ncode = "R"\nconnection = "dw"\nfolder = "out"\n[[report.sheet]]\nname = "Rows"\nsql = "select 1"',
  processOn("dw", "mart"),
  sqlStep("orders", "select 1"),
  sqlStep("totals", "select 2"),
  '[[process.email]]\non = "error"\nto = ["oncall@example.com"]',
  '[[schedule]]\nname = "nightly"\nprocess = "mart"\nat = "02:00"',
];

const test = base.extend<{ signIn: (role: string) => Promise<string> }>({
  /** Opens the window on a PostgreSQL catalog, as a new login that has only this role. Returns the login. */
  signIn: ({ dpf, engine, home, page }, use) =>
    withPostgres(async (url, { user, run }) => {
      await writeFile(path.join(home, "team.toml"), DEFINITIONS.join("\n"));
      await dpf(["init", "--catalog", url]);
      await dpf(["apply", "team.toml", "--catalog", url]);
      await use(async (role) => {
        await run(`create role ${user} login password '${PASSWORD}' in role ${role}`);
        const location = Object.assign(new URL(url), { username: user }).href;
        await engine.call("open_catalog", { address: { location, password: PASSWORD }, create: null });
        await page.goto("/");
        return user;
      });
    }),
});

const screens = (page: Page) => page.getByRole("navigation", { name: "Screens" }).getByRole("link");

test("a recipient admin opens straight into Recipients, and decides who gets what", async ({ page, signIn, shot }) => {
  const login = await signIn("dpf_recipient_admin");
  await expect(page.getByRole("heading", { name: "Recipients" })).toBeVisible();
  await expect(screens(page)).toHaveText(["Recipients", "Mail", "Audit trail", "Settings"]);
  await expect(button(page, "Add person")).toBeVisible();
  await page.getByRole("tab", { name: "Who gets what" }).click();
  const cc = button(page, /^Cc: dba@example.com, mart/);
  await cc.click();
  await expect(cc).toHaveAttribute("aria-pressed", "true");
  await expectAccessible(page);
  await shot("roles-recipient-admin");

  await screens(page).getByText("Audit trail").click();
  await expect(page.getByRole("row").nth(1)).toContainText(login);
  await page.goto("/#/settings?section=roles");
  await expect(page.getByRole("row", { name: /dpf_recipient_admin/ })).toContainText("Yes");
  await expect(page.getByRole("row", { name: /dpf_operator/ })).toContainText("No");
  await expectAccessible(page);
  await shot("roles-settings");
});

test("a viewer reads every screen and is offered no change", async ({ page, signIn, shot }) => {
  await signIn("dpf_viewer");
  const changes = /^(New|Add|Run( mart)?$|Save( step)?$|Delete|Remove|Import|Lock|Replace|Deactivate|Restore|Fire|Try)/;
  const places = {
    "/processes": "Never run",
    "/processes/mart?tab=settings": "Most steps at a time",
    "/processes/mart?tab=emails": "Who is told",
    "/processes/mart?tab=changes": "Same as now",
    "/reports?code=R": "Preview",
    "/schedules": "nightly",
    "/business-errors?number=51001": "Business error 51001",
    "/recipients?email=dba@example.com": "Gets",
    "/recipients?tab=groups": "Members",
    "/settings?section=connections": "The databases that steps run on",
    "/settings?section=retention": "Keep everything",
    "/bench": "This needs the role dpf_developer",
    "/processes/mart": "When it runs",
  };
  for (const [address, text] of Object.entries(places)) {
    await page.goto(`/#${address}`);
    await expect(page.getByText(text).first()).toBeVisible();
    const offered = page.getByRole("button", { name: changes, disabled: false });
    await expect(offered.or(page.getByRole("link", { name: changes })), address).toHaveCount(0);
    await expect(page.getByRole("alert")).toHaveCount(0);
    await shot(`roles-viewer${address.replace(/\W+/g, "-")}`);
  }
  await expect(page.getByText("Read only")).toBeVisible();
  await expect(field(page, "Step name")).toBeDisabled();
  await expect(field(page, "SQL")).toHaveAttribute("aria-readonly", "true");
  await expect(screens(page).getByText("Test bench")).toHaveCount(0);
  await expectAccessible(page);

  await page.keyboard.press("Control+K");
  await page.getByPlaceholder("Find anything").fill("new process");
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("an operator runs and locks a process that they cannot edit", async ({ page, signIn, shot }) => {
  await signIn("dpf_operator");
  await page.goto("/#/processes/mart");
  await button(page, "Lock against new runs").click();
  await button(page, "Unlock").click();
  await expect(button(page, "Lock against new runs")).toBeVisible();
  await expect(field(page, "Step name")).toBeDisabled();
  await shot("roles-operator");
  await button(page, "Run").click();
  await expect(button(page, "Run again")).toBeVisible();
});

test("a developer tries an edit that they cannot save, and keeps a test case", async ({ page, signIn }) => {
  await signIn("dpf_developer");
  await page.goto("/#/processes/mart");
  await button(page, "Try in test bench").click();
  await expect(button(page, "Try")).toBeVisible();
  await field(page, "SQL").fill("select 'an idea'");
  await button(page, "Try").click();
  await expect(page.getByRole("gridcell", { name: "an idea" })).toBeVisible();
  await expect(button(page, "Save step")).toHaveCount(0);
  await field(page, "SQL").fill("select 1");
  await button(page, "Try").click();
  await expect(page.getByRole("gridcell", { name: "an idea" })).toHaveCount(0);
  await button(page, "Save as test case").click();
  await field(page.getByRole("dialog"), "Name").fill("It runs");
  await button(page.getByRole("dialog"), "Save").click();
  await expect(page.getByText("Saved the test case It runs")).toBeVisible();
});

// Roles belong to a whole server, so this needs one that has none yet.
test("init without the right to create roles succeeds, and says what a DBA must run", async ({
  page,
  dpf,
  engine,
  shot,
}) => {
  const server = await startPostgres();
  try {
    const as = (username: string) => Object.assign(new URL(server.url), { username, pathname: "/catalog" }).href;
    await psql(server.url, "create role builder login");
    await psql(server.url, "create database catalog owner builder");
    const { stderr } = await dpf(["init", "--catalog", as("builder")]);
    await engine.call("open_catalog", { address: { location: as("builder"), password: null }, create: null });
    await page.goto("/#/settings?section=roles");
    await expect(page.getByRole("figure", { name: "Script" })).toContainText("create role dpf_viewer nologin;");
    await shot("roles-missing");

    await psql(server.url, stderr.slice(stderr.indexOf("create role")));
    await psql(server.url, "create role reader login in role dpf_viewer");
    await dpf(["history", "--catalog", as("reader")], { code: 3 });
    expect((await dpf(["init", "--catalog", as("builder")])).stderr).toBe("");
    await dpf(["history", "--catalog", as("reader")]);
  } finally {
    await server.stop();
  }
});
