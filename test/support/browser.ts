import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, firefox, type Page } from "playwright-core";

/** The first of some programs that is on the path, unless a variable names another. */
function executable(variable: string, names: string[]): string {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => names.map((name) => join(dir, name)));
  const found = process.env[variable] ?? onPath.find(existsSync);
  if (!found) throw new Error(`Install ${names[0]}, or give its path in ${variable}.`);
  return found;
}

export function launchBrowser(downloadsPath?: string): Promise<Browser> {
  const executablePath = executable("ANNALIST_TEST_CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, downloadsPath, args: ["--disable-gpu", "--disable-quic"] });
}

/** An ordinary Firefox, which this channel drives over WebDriver BiDi. */
export function launchFirefox(downloadsPath?: string): Promise<Browser> {
  const executablePath = executable("ANNALIST_TEST_FIREFOX", ["firefox", "firefox-esr"]);
  return firefox.launch({ channel: "moz-firefox", executablePath, downloadsPath });
}

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Access token").fill(token);
  await page.keyboard.press("Enter");
}

/** Waits until the console has all the answers that it asked for. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(
    () => document.querySelector(".answer, main [type=file]") && !document.querySelector("[aria-busy=true]"),
  );
}

/** Drags the time slider with the mouse, between two shares of its length. */
export async function drag(page: Page, from: number, to: number, steps = 10): Promise<void> {
  const { x = 0, y = 0, width = 0, height = 0 } = (await page.getByRole("slider").boundingBox()) ?? {};
  const at = (share: number): [number, number] => [x + 2 + share * (width - 4), y + height / 2];
  await page.mouse.move(...at(from));
  await page.mouse.down();
  await page.mouse.move(...at(to), { steps });
  await page.mouse.up();
}
