import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from '@playwright/test';
import { test as base } from '../support/test.ts';

const BROWSER = fileURLToPath(new URL('browser.py', import.meta.url));
const WAIT_MS = 60_000;
/** WebDriver's name for the id of an element. */
const ELEMENT = 'element-6066-11e4-a52e-4f735466cecf';

type Element = Record<typeof ELEMENT, string>;

async function call<Value>(method: string, url: string, body?: object): Promise<Value> {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw new Error(`${value.error}: ${value.message} ${JSON.stringify(body)}`);
  return value;
}

/** A window of WebKitGTK. Its elements are named by XPath, and waited for. */
export class WebKit {
  readonly #session: string;
  readonly downloads: string;

  constructor(session: string, downloads: string) {
    this.#session = session;
    this.downloads = downloads;
  }

  async goTo(url: string): Promise<void> {
    // Otherwise a new fragment would load no new page.
    await this.#post('url', { url: 'about:blank' });
    await this.#post('url', { url });
  }

  find(xpath: string): Promise<Element> {
    return this.#post('element', { using: 'xpath', value: xpath });
  }

  async click(xpath: string): Promise<void> {
    await this.#post(`element/${(await this.find(xpath))[ELEMENT]}/click`, {});
  }

  press(name: string): Promise<void> {
    const isNamed = `normalize-space()="${name}" or @aria-label="${name}"`;
    return this.click(
      `//*[self::button or self::a or @role="menuitem"][${isNamed}][not(@disabled)]`,
    );
  }

  /** A file input takes paths, one a line. */
  async fill(label: string, text: string): Promise<void> {
    const labels = `//label[normalize-space()="${label}"]`;
    const input = await this.find(`${labels}//input | //input[@id=${labels}/@for]`);
    await this.#post(`element/${input[ELEMENT]}/value`, { text });
  }

  /** Runs `task` in the page, so it can use nothing from around it. */
  async evaluate<Target, Result>(
    xpath: string,
    task: (it: Target) => Result | Promise<Result>,
  ): Promise<Result> {
    const script = `return (${task})(arguments[0])`;
    return this.#post('execute/sync', { script, args: [await this.find(xpath)] });
  }

  /** Presses the button, and gives the path of the file that is then saved under this name. */
  async download(button: string, name: string): Promise<string> {
    const path = join(this.downloads, name);
    await this.press(button);
    await expect.poll(() => existsSync(path), `${name} is saved`).toBe(true);
    const kept = join(this.downloads, crypto.randomUUID());
    renameSync(path, kept);
    return kept;
  }

  async screenshot(path: string): Promise<void> {
    writeFileSync(path, await call<string>('GET', `${this.#session}/screenshot`), 'base64');
  }

  #post<Value>(command: string, body: object): Promise<Value> {
    return call('POST', `${this.#session}/${command}`, body);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A test fails on any uncaught error or breach of the CSP in the page. */
export const test = base.extend<{ webkit: WebKit }>({
  webkit: async ({ scratch }, use, info) => {
    const downloads = join(scratch, 'downloads');
    mkdirSync(downloads);
    const port = await freePort();
    // In a process group of its own, so that the display and the browser end with it.
    const driver = spawn('xvfb-run', ['-a', 'WebKitWebDriver', `--port=${port}`], {
      detached: true,
      // A killed xvfb-run leaves its temporary folder.
      env: { ...process.env, TMPDIR: scratch },
    });
    let output = '';
    for (const stream of [driver.stdout, driver.stderr]) {
      stream.on('data', (text) => {
        output += text;
      });
    }
    await once(driver, 'spawn');
    try {
      const root = `http://127.0.0.1:${port}`;
      await expect(() => call('GET', `${root}/status`)).toPass({ timeout: WAIT_MS });
      const alwaysMatch = {
        timeouts: { implicit: WAIT_MS },
        'webkitgtk:browserOptions': { binary: BROWSER, args: [downloads] },
      };
      const { sessionId } = await call<{ sessionId: string }>('POST', `${root}/session`, {
        capabilities: { alwaysMatch },
      });
      const webkit = new WebKit(`${root}/session/${sessionId}`, downloads);
      await use(webkit);
      await webkit.screenshot(info.outputPath('end.png'));
    } finally {
      if (driver.pid && driver.exitCode === null) process.kill(-driver.pid);
      if (info.status !== 'passed') console.log(output);
    }
    expect(output.split('\n').filter((line) => line.startsWith('Fault:'))).toEqual([]);
  },
});
