import { readFile } from 'node:fs/promises';
import type { Browser, CDPSession } from '@playwright/test';

const SAMPLE_MS = 250;

/** In MB. The tab is the largest renderer, which holds the page and all its coding workers. */
interface Peaks {
  tab: number;
  /** Files and downloads pass through Chromium's main process. */
  main: number;
}

/** Linux keeps each process's peak resident set, but Chromium resets that now and then. */
export class PeakMemory {
  readonly #session: CDPSession;
  readonly #timer = setInterval(() => {
    this.#reading = this.read();
  }, SAMPLE_MS);
  readonly #peaks: Peaks = { tab: 0, main: 0 };
  #reading: Promise<unknown> | undefined;

  static async watch(browser: Browser): Promise<PeakMemory> {
    return new PeakMemory(await browser.newBrowserCDPSession());
  }

  private constructor(session: CDPSession) {
    this.#session = session;
  }

  async read(): Promise<Peaks> {
    const { processInfo } = await this.#session.send('SystemInfo.getProcessInfo');
    for (const { type, id } of processInfo) {
      if (type !== 'renderer' && type !== 'browser') continue;
      const name = type === 'renderer' ? 'tab' : 'main';
      const peak = await peakOf(id);
      this.#peaks[name] = Math.max(this.#peaks[name], peak);
    }
    return { ...this.#peaks };
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#reading;
  }
}

/** Zero for a process that has just ended. */
export async function peakOf(pid: number): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '');
  return (Number(/^VmHWM:\s*(\d+) kB/m.exec(status)?.[1] ?? 0) * 1024) / 1e6;
}
