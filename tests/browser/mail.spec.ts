import { writeFileSync } from "node:fs";
import path from "node:path";
import type { Page } from "@playwright/test";
import { type SmtpServer, startSmtpServer } from "../support/smtp-server.mjs";
import { expect, expectAccessible, test } from "./fixtures";
import { choose } from "./support/inputs";

const PROCESS = `
[[connection]]
name = "dw"
url = "sqlite:dw.db"

[[recipient]]
email = "oncall@example.com"
name = "On-call DBA"
groups = ["dba"]

[[recipient]]
email = "data-team@example.com"
name = "Data team"
groups = ["dba"]

[[business_error]]
number = 51001
message = "Orders <b>without</b> a customer"
severity = "error"
advice = "Reload the customers from the ERP, then resume the run."

[[process]]
name = "sales_mart"
connection = "dw"

[[process.step]]
name = "orders"
kind = "sql"
sql = "create table if not exists orders (id int, customer_id int); insert into orders values (1, null), (2, 7)"

[[process.step]]
name = "orphans"
kind = "check"
sql = "select id from orders where customer_id is null"
error = 51001
table = "orders"
column = "customer_id"

[[process.step]]
name = "totals"
kind = "sql"
sql = "select 1"
`;
const EMAIL = `[[process.email]]\nto = ["dba"]\nbcc = ["audit@example.com"]\n`;

let server: SmtpServer;
test.afterEach(() => server?.stop());

const section = (): string =>
  `[smtp]\nhost = "127.0.0.1"\nport = ${server.port}\nsecurity = "none"\nfrom = "etl@example.com"\n`;
const body = (page: Page) => page.frameLocator("iframe[title='Mail body']");

function file(home: string, text: string): string {
  writeFileSync(path.join(home, "defs.toml"), text);
  return "defs.toml";
}

test("the mail server is tested before it is saved, and saving it releases held mail", async ({
  page,
  dpf,
  home,
  queuePath,
  shot,
}) => {
  server = await startSmtpServer({ security: "starttls", user: "etl", password: "s3cret" });
  await dpf(["init"]);
  await dpf(["apply", file(home, PROCESS + EMAIL)]);
  await dpf(["run", "sales_mart"], { code: 1 });
  await page.goto("/#/mail?id=1");
  await expect(page.getByRole("status").filter({ hasText: "No mail server is set up" })).toBeVisible();
  await shot("mail-held");
  await page.getByRole("link", { name: "Open settings" }).click();

  await page.getByRole("textbox", { name: "Server", exact: true }).fill("127.0.0.1");
  await page.getByLabel("Port", { exact: true }).fill(String(server.port));
  await page.getByLabel("From", { exact: true }).fill("etl");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByLabel("From", { exact: true })).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("From", { exact: true }).fill("etl@example.com");
  await page.getByLabel("Outside production").fill("dev@example.com");
  await choose(page, "Method", "User and password");
  await page.getByLabel("User", { exact: true }).fill("etl");
  await page.getByLabel("Password", { exact: true }).fill("s3cret");
  await page.getByRole("button", { name: "Test", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("private authority");
  queuePath(server.caFile);
  await page.getByRole("button", { name: "Browse" }).click();
  await expect(page.getByLabel("Certificate of a private authority")).not.toBeEmpty();
  await page.getByRole("button", { name: "Test", exact: true }).click();
  await expect(page.getByText("signed in as etl")).toBeVisible();
  await expectAccessible(page);
  await shot("mail-settings");

  await page.keyboard.press("Control+s");
  await expect.poll(() => server.messages.map(({ to, user }) => [to, user])).toEqual([[["dev@example.com"], "etl"]]);
  expect((await dpf(["export"])).stdout).not.toContain("s3cret");
  await choose(page, "Method", "OAuth2 (Microsoft 365)");
  await expect(page.getByLabel("Client secret")).toBeEmpty();
  await shot("mail-settings-oauth");
});

test("a failure email is added, previewed on a real run, tested and saved", async ({ page, dpf, home, shot }) => {
  server = await startSmtpServer();
  await dpf(["init", "--environment", "production"]);
  await dpf(["apply", file(home, section() + PROCESS)]);
  await dpf(["run", "sales_mart"], { code: 1 });
  await page.goto("/#/processes/sales_mart?tab=emails");
  await expect(page.getByText("Nobody hears if this process fails")).toBeVisible();
  await shot("emails-empty");
  await page.getByRole("button", { name: "Add a failure email" }).click();
  await expect(body(page).getByRole("heading")).toHaveText("sales_mart failed at orphans");
  await expect(body(page).getByText("Orders <b>without</b> a customer")).toBeVisible();

  await page.getByRole("combobox", { name: "To", exact: true }).fill("db");
  await page.getByRole("option", { name: "dba 2 people" }).click();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Add Cc or Bcc" }).click();
  await page.getByRole("combobox", { name: "Bcc" }).fill("Audit <audit@example.com>");
  await page.keyboard.press("Enter");
  await page.getByLabel("Subject").fill("{{ proces }}");
  await expect(page.getByRole("alert")).toContainText("Did you mean `process`?");
  await page.getByLabel("Subject").fill("Broken: ");
  await page.getByRole("button", { name: "step", exact: true }).click();
  await expect(page.getByTestId("subject")).toHaveText("Broken: orphans");

  await page.getByRole("button", { name: "Send me a test" }).click();
  await page.getByLabel("Your address").fill("me@example.com");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Sent a test to me@example.com")).toBeVisible();
  expect(server.messages.map(({ subject, to }) => [subject, to])).toEqual([
    ["[Test] Broken: orphans", ["me@example.com"]],
  ]);
  await page.getByLabel("Your address").press("Escape");

  await page.keyboard.press("Control+s");
  await expect(page.getByText("Goes to Data team, On-call DBA, audit@example.com (Bcc)")).toBeVisible();
  await expectAccessible(page);
  await shot("emails");
  await dpf(["run", "sales_mart"], { code: 1 });
  await expect
    .poll(() => server.messages[1]?.to)
    .toEqual(["data-team@example.com", "oncall@example.com", "audit@example.com"]);
});

test("one person is found among 20,000, and only a few are ever listed", async ({ page, dpf, home }) => {
  const people = Array.from(
    { length: 20_000 },
    (_, n) => `[[recipient]]\nemail = "desk${n}@example.com"\nname = "Desk ${n}"\n`,
  );
  await dpf(["init"]);
  await dpf(["apply", file(home, PROCESS + EMAIL + people.join(""))]);
  await page.goto("/#/processes/sales_mart?tab=emails");
  const input = page.getByRole("combobox", { name: "To", exact: true });
  await input.fill("desk");
  await expect(page.getByRole("option")).toHaveCount(20);
  await input.fill("Desk 19876");
  await expect(page.getByRole("option")).toHaveText(["desk19876@example.comDesk 19876"]);
});

test("refused mail shows everywhere, reads as it was written, and can be resent", async ({ page, dpf, home, shot }) => {
  server = await startSmtpServer({ refuse: ["oncall@example.com", "data-team@example.com", "audit@example.com"] });
  await dpf(["init", "--environment", "production"]);
  await dpf(["apply", file(home, section() + PROCESS + EMAIL)]);
  await page.goto("/#/mail");
  await expect(page.getByText("No mail yet")).toBeVisible();
  await shot("mail-empty");
  await dpf(["run", "sales_mart"], { code: 1 });
  await page.goto("/#/runs/1");
  await expect(page.getByRole("grid", { name: "Mail of this run" })).toContainText("Refused");
  await expect(page.getByText("1 message not sent.")).toBeVisible();
  await shot("mail-run");
  await page.getByRole("link", { name: "See why" }).click();
  await expect(page.getByRole("alert")).toContainText("oncall@example.com was refused: 550");
  await expect(body(page).getByText("Reload the customers")).toBeVisible();

  server.configure({ refuse: ["data-team@example.com"] });
  await page.getByRole("button", { name: "Resend" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Send", exact: true }).click();
  await expect(page.getByText("Mail 2", { exact: true })).toBeVisible();
  await expect(page.getByText("data-team@example.com (refused)")).toBeVisible();
  expect(server.messages.map(({ to }) => to)).toEqual([["oncall@example.com", "audit@example.com"]]);
  expect(server.messages[0]?.raw).not.toContain("audit@");
  await dpf(["run", "sales_mart"], { code: 1 });
  await expect(page.getByRole("row")).toHaveText([/Status/, /Repeat/, /Partly sent/, /Refused/]);
  await expectAccessible(page);
  await shot("mail-detail");
  await page.getByText("Text", { exact: true }).click();
  await expect(page.getByText("- orphans: failed")).toBeVisible();

  await page.getByRole("button", { name: "Close" }).click();
  await shot("mail-list");
  await page.getByRole("radiogroup", { name: "Status" }).getByText("Sent").click();
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.goto("/#/runs/1");
  await expect(page.getByRole("grid", { name: "Mail of this run" })).toContainText("Partly sent");
  await expect(page.getByText("not sent.")).toBeHidden();
});

test("a long log loads page by page", async ({ page, dpf, home }) => {
  await dpf(["init"]);
  const emails = Array.from(
    { length: 130 },
    (_, n) => `[[process.email]]\nsubject = "Alert ${n + 1}."\nto = ["dba"]\n`,
  );
  await dpf(["apply", file(home, PROCESS + emails.join(""))]);
  await dpf(["run", "sales_mart"], { code: 1 });
  await page.goto("/#/mail");
  await expect(page.getByText("Held (130)")).toBeVisible();
  await expect(async () => {
    await page.getByRole("grid").press("End");
    await expect(page.getByText("Alert 1.")).toBeVisible({ timeout: 500 });
  }).toPass();
  await page.getByRole("searchbox").fill("alert 77");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("button", { name: "Discard held mail" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Discard" }).click();
  await expect(page.getByRole("row").last()).toContainText("Discarded");
});
