// The few WebDriver commands that the tests need, on one session.
import { setTimeout as sleep } from "node:timers/promises";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const PATIENCE_MS = 30_000;

/** Retries until `attempt` gives something truthy without throwing. */
export async function until(what, attempt) {
  let cause;
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(150)) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

async function request(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message}`);
  return value;
}

// Runs in the page. An open dialog hides what is behind it, and the last match is the innermost.
function findNamed(selector, name) {
  const visible = (element) => element.getClientRects().length > 0;
  const dialog =
    document.activeElement.closest("[role=dialog]") ??
    [...document.querySelectorAll("[role=dialog]")].findLast(visible);
  const scope = selector.includes("option") ? document : (dialog ?? document);
  const names = (element) => [
    element.getAttribute("aria-label"),
    ...[...(element.labels ?? [])].map((label) => label.textContent),
    document.getElementById(element.getAttribute("aria-labelledby"))?.textContent,
    element.textContent,
    // A menu item's name, without the line that describes it.
    element.role === "menuitem" ? document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode()?.data : null,
  ];
  const isNamed = (element) => names(element).some((text) => text?.trim() === name);
  return [...scope.querySelectorAll(selector)].filter((one) => visible(one) && !one.disabled).findLast(isNamed);
}

export class Page {
  static async open(driverUrl, binary) {
    await until("the driver", () => request("GET", `${driverUrl}/status`));
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": { binary, args: [] } } };
    const { sessionId } = await request("POST", `${driverUrl}/session`, { capabilities });
    return new Page(`${driverUrl}/session/${sessionId}`);
  }

  constructor(url) {
    this.url = url;
  }

  post(path, body = {}) {
    return request("POST", `${this.url}/${path}`, body);
  }

  /** `script` may be async. */
  evaluate(script, ...args) {
    return this.post("execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  #act(selector, name, act) {
    return until(`"${name}"`, async () => {
      const element = await this.evaluate(findNamed, selector, name);
      if (element) await act(`element/${element[ELEMENT]}`);
      return element;
    });
  }

  click(name, selector = "button, a, label, [role=tab], [role=menuitem]") {
    return this.#act(selector, name, (element) => this.post(`${element}/click`));
  }

  /** Replaces a field's text. Only the last character is a key press, since each one waits for a painted frame. */
  fill(label, text) {
    return this.#act("input, textarea, [contenteditable]", label, async (element) => {
      await this.post(`${element}/click`);
      await this.evaluate(() => document.execCommand("selectAll"));
      await this.evaluate((start) => document.execCommand("insertText", false, start), text.slice(0, -1));
      await this.post(`${element}/value`, { text: text.slice(-1) });
    });
  }

  async choose(label, option) {
    await this.click(label, "input");
    await this.click(option, "[role=option]");
  }

  see(text) {
    return until(`the text "${text}"`, async () => {
      const shown = await this.evaluate(() => document.body.textContent);
      if (!shown.includes(text)) throw new Error(`The page shows: ${shown}`);
      return true;
    });
  }
}
