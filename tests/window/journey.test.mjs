import assert from "node:assert/strict";
import { test } from "node:test";
import { withPostgres } from "../support/scratch-database.mjs";
import { startSmtpServer } from "../support/smtp-server.mjs";
import { until } from "./webdriver.mjs";
import { createHome, shot } from "./window.mjs";

const SOURCE = `
  create table orders (order_id int, ordered date);
  create table order_details (order_id int, price numeric(10, 2), quantity int, discount numeric(3, 2));
  insert into orders values (1, '2025-12-30'), (2, '2026-01-02');
  insert into order_details values (1, 14.00, 12, 0), (1, 9.80, 10, 0.15), (2, 34.85, 5, 0.05)`;
const NET_SALES = "416.8375";

const CREATE = "create table if not exists sales_by_year (year int, net_sales numeric); truncate sales_by_year;";
const LOAD =
  "insert into sales_by_year select extract(year from ordered), sum(price * quantity * (1 - discount)) " +
  "from orders join order_details using (order_id) group by 1;";

async function connect(page, url) {
  const { hostname, port, pathname, username } = new URL(url);
  await page.click("Settings");
  await page.click("New connection");
  await page.fill("Name", "warehouse");
  await page.click("PostgreSQL");
  await page.fill("Host", hostname);
  await page.fill("Port", port);
  await page.fill("Database", pathname.slice(1));
  await page.fill("User", username);
  await page.choose("Encryption", "No encryption");
  await page.click("Test");
  await page.see("Connected to PostgreSQL");
  await page.click("Save");
  await page.see("The databases that steps run on");
}

async function setUpMail(page, smtp) {
  await page.click("Mail server");
  await page.fill("Server", "127.0.0.1");
  await page.fill("Port", String(smtp.port));
  await page.fill("From", "etl@example.com");
  await page.fill("Outside production, send only to", "etl-dev@example.com");
  await page.fill("Certificate of a private authority", smtp.caFile);
  await page.click("Save");
  await page.see("Saved the mail server");
}

async function save(page) {
  await page.click("Save");
  await until("the save", () => page.evaluate(() => !document.body.textContent.includes("Discard")));
}

async function defineProcess(page) {
  await page.click("Processes", "nav a");
  await page.click("New process");
  await page.fill("Name", "sales_mart");
  await page.click("Create");
  await page.click("SQL", "button");
  await page.fill("Step name", "prepare");
  await page.fill("SQL", CREATE);
  await page.click("Add step");
  await page.click("SQL", "[role=menuitem]");
  await page.fill("Step name", "load");
  await page.fill("SQL", LOAD);
  await save(page);
  await shot(page, "journey-process");

  await page.click("Emails");
  await page.click("Add a failure email");
  await page.fill("To", "on-call@example.com,");
  await save(page);
  await shot(page, "journey-email");
}

test("a process is defined, run and broken in the window alone, and its failure mail arrives", (t) =>
  withPostgres(async (url, database) => {
    await database.run(SOURCE);
    const smtp = await startSmtpServer({ security: "starttls" });
    t.after(smtp.stop);
    const { page } = await (await createHome(t)).openWindow();
    const netSales = () => database.run("select sum(net_sales) from sales_by_year");
    await page.click("Create a local catalog");
    await connect(page, url);
    await setUpMail(page, smtp);
    await defineProcess(page);

    await page.click("Run");
    await page.see("2 success");
    await shot(page, "journey-run");
    assert.equal(await netSales(), NET_SALES);

    await page.click("sales_mart", "a");
    await page.click("Runs");
    await until("the chart", () => page.evaluate(() => document.querySelector("[role=img] canvas")?.width));
    await shot(page, "journey-chart");

    await page.click("Steps 2", "[role=tab]");
    await page.fill("SQL", "truncate sales_by_year; select 1 / 0;");
    await save(page);
    await page.click("Run");
    await page.see("Run 2");
    await page.see("division by zero");
    await until("the mail", () => smtp.messages.length);
    await shot(page, "journey-failure");

    const [mail, ...others] = smtp.messages;
    assert.deepEqual([mail.to, mail.secure, others], [["etl-dev@example.com"], true, []]);
    assert.match(mail.subject, /sales_mart/);
    assert.match(mail.text, /division by zero/);
    assert.equal(await netSales(), NET_SALES, "the failed step was rolled back");

    await page.click("sales_mart", "a");
    await page.click("Schedules", "[role=tab]");
    await page.click("Add schedule");
    await page.fill("At", "02:15");
    await shot(page, "journey-schedule");
    await page.click("Save");
    await page.see("No scheduler is running");
  }));
