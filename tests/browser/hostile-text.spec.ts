import { expect } from "./fixtures";
import { processOn, sqlStep, test } from "./support/processes";

const MARKUP = `<img src=x id=injected>'";--{{ 7*7 }}`;
const quoted = (prefix: string) => JSON.stringify(`${prefix} ${MARKUP}`);

test("markup in every kind of name and message stays text on every screen", async ({ page, define, dpf }) => {
  const process = `P ${MARKUP}`;
  await define(
    `[[recipient]]\nemail = "desk@example.com"\nname = ${quoted("Desk")}\ngroups = [${quoted("G")}]`,
    `[[group]]\nname = ${quoted("G")}`,
    `[[business_error]]\nnumber = 51001\nmessage = ${quoted("Error")}\nadvice = ${quoted("Advice")}`,
    processOn("dw", process, `description = ${quoted("About")}`),
    sqlStep(`S ${MARKUP}`, `select * from [${MARKUP}]`),
    `[[process.email]]\non = "error"\nto = [${quoted("G")}]`,
    `[[schedule]]\nname = ${quoted("When")}\nprocess = ${quoted("P")}\nat = "02:00"`,
    `[[report]]\ncode = "R"\nname = ${quoted("Report")}\nconnection = "dw"\nfolder = "out"`,
    `[[report.sheet]]\nname = "Rows"\nsql = "select 1"`,
  );
  await dpf(["run", process], { code: 1 });

  const screens = {
    "/": "P",
    "/runs/1": "no such table:",
    "/history?tab=runs": "P",
    "/processes": "P",
    [`/processes/${encodeURIComponent(process)}`]: "S",
    "/schedules": "When",
    "/reports": "Report",
    "/recipients": "Desk",
    "/business-errors": "Error",
    "/mail?id=1": "P",
  };
  for (const [address, prefix] of Object.entries(screens)) {
    await page.goto("about:blank");
    await page.goto(`/#${address}`);
    await expect(page.getByRole("main"), address).toContainText(`${prefix} ${MARKUP}`);
    for (const frame of page.frames()) await expect(frame.locator("#injected"), address).toHaveCount(0);
  }
});
