import { expect, expectAccessible } from "./fixtures";
import { button, field, processOn, save, sqlStep, test } from "./support/processes";

test("a command step is built in the window, and runs once this computer allows it", async ({
  page,
  define,
  dpf,
  stored,
  shot,
}) => {
  await define(processOn("dw", "export"), sqlStep("prepare", "select 1"));
  await page.goto("/#/processes/export");
  await button(page, "Add step").click();
  await page.getByRole("menuitem", { name: /^Command/ }).click();
  await expect(page.getByText("This computer does not allow command steps")).toBeVisible();
  await field(page, "Program").fill(process.execPath);
  for (const [index, text] of [
    "-e",
    "console.log(process.argv[1]);\nprocess.exit(3)",
    "oops",
    "sent; $HOME",
  ].entries()) {
    await button(page, "Add argument").click();
    await expect(field(page, `Argument ${index + 1}`)).toBeFocused();
    await page.keyboard.insertText(text);
  }
  await button(page, "Remove argument 3").click();
  await field(page, "Exit codes for success").pressSequentially("x,");
  await expect(page.getByText("x is not an exit code")).toBeVisible();
  await field(page, "Exit codes for success").pressSequentially("3,");
  await save(page);
  expect((await stored("export")).step[1]).toMatchObject({ kind: "command", success_codes: [0, 3] });
  await expectAccessible(page);
  await shot("command-step");
  expect((await dpf(["run", "export"], { code: 1 })).stderr).toContain("does not allow command steps");

  const saveSettings = async () => {
    await button(page, "Save").click();
    await expect(button(page, "Save")).toBeDisabled();
    await expect(button(page, "Save")).not.toHaveAttribute("data-loading");
  };
  await page.getByRole("link", { name: "Change that in Settings" }).click();
  await page.getByRole("radio", { name: "Only these programs" }).check();
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("Name at least one program");
  await field(page, "Programs").fill(process.execPath);
  await page.keyboard.press("Enter");
  await saveSettings();
  await expectAccessible(page);
  await shot("command-settings");
  const run = JSON.parse((await dpf(["run", "export", "--json"])).stdout);
  expect(run.steps[1].messages).toEqual(["sent; $HOME"]);

  await page.getByRole("radio", { name: "None" }).check();
  await saveSettings();
  await dpf(["run", "export"], { code: 1 });
});
