import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** The Chromium on the path, or the one that `ANNALIST_TEST_CHROMIUM` names. */
export function launchBrowser(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const executablePath = process.env.ANNALIST_TEST_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or give its path in ANNALIST_TEST_CHROMIUM.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export async function signIn(page: Page, token: string): Promise<void> {
  await page.getByLabel("Access token").fill(token);
  await page.keyboard.press("Enter");
}

/** Waits until the console has all the answers that it asked for. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(() => document.querySelector(".answer") && !document.querySelector("[aria-busy=true]"));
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
