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
    this.#reading = this.#sample();
  }, SAMPLE_MS);
  readonly #tab = new Peak('the tab');
  readonly #main = new Peak('the browser');
  #reading: Promise<unknown> | undefined;

  static async watch(browser: Browser): Promise<PeakMemory> {
    return new PeakMemory(await browser.newBrowserCDPSession());
  }

  private constructor(session: CDPSession) {
    this.#session = session;
  }

  async read(): Promise<Peaks> {
    await this.#sample();
    return { tab: this.#tab.value, main: this.#main.value };
  }

  async #sample(): Promise<void> {
    const { processInfo } = await this.#session.send('SystemInfo.getProcessInfo');
    for (const { type, id } of processInfo) {
      if (type === 'renderer') await this.#tab.sample(id);
      if (type === 'browser') await this.#main.sample(id);
    }
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#reading;
  }
}

/** In MB. Undefined for a process that has just ended, and where there is no /proc. */
async function peakOf(pid: number): Promise<number | undefined> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch((error) => {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return '';
    throw error;
  });
  const kibibytes = /^VmHWM:\s*(\d+) kB/m.exec(status)?.[1];
  return kibibytes === undefined ? undefined : (Number(kibibytes) * 1024) / 1e6;
}

/** The greatest of one process's samples. Without any, there is no figure to report. */
export class Peak {
  readonly #subject: string;
  #value: number | undefined;

  constructor(subject: string) {
    this.#subject = subject;
  }

  async sample(pid: number): Promise<void> {
    const peak = await peakOf(pid);
    if (peak !== undefined) this.#value = Math.max(this.#value ?? peak, peak);
  }

  get value(): number {
    if (this.#value !== undefined) return this.#value;
    throw new Error(`The memory of ${this.#subject} could not be read from /proc.`);
  }
}
