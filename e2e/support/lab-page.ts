import { readFile } from 'node:fs/promises';
import type { Locator, Page } from '@playwright/test';
import type { LabReport } from '../../web/lab/report.ts';
import type { LabSettings } from '../../web/lab/settings.ts';
import { draftOf, NUMBER_FIELDS } from '../../web/lab/ui/run/draft.ts';

/** The lab, driven through its own controls. The benchmarks use it too. */
export class LabPage {
  readonly page: Page;
  readonly test: Locator;
  readonly testButton: Locator;
  readonly controls: Locator;
  readonly advice: Locator;
  readonly map: Locator;
  readonly compare: Locator;

  constructor(page: Page) {
    this.page = page;
    this.test = page.getByRole('region', { name: 'Test', exact: true });
    this.testButton = page.getByRole('button', { name: 'Test this device' });
    this.controls = page.getByRole('form', { name: 'Custom run' });
    this.advice = page.getByRole('region', { name: 'Advice' });
    this.map = page.getByRole('img', { name: 'Bottleneck map' });
    this.compare = page.getByRole('region', { name: 'Compare' });
  }

  /** `url` is the try-out's, or a bare origin for the lab without a vault. */
  async open(url: string): Promise<void> {
    const address = new URL(url);
    address.hash = [address.hash.slice(1), 'view=lab'].filter(Boolean).join('&');
    await this.page.goto(address.href);
    // The controls appear once it is known whether there is a vault.
    await this.test.getByText('Custom run').waitFor();
  }

  async fillIn(settings: LabSettings): Promise<void> {
    if (!(await this.controls.isVisible())) await this.test.getByText('Custom run').click();
    const draft = draftOf(settings);
    const named = (name: keyof LabSettings): Locator => this.controls.locator(`[name=${name}]`);
    await named('survey').setChecked(draft.survey);
    await named('readMode').selectOption(draft.readMode);
    for (const name of NUMBER_FIELDS) await named(name).fill(draft[name]);
    for (const name of ['schemes', 'devices', 'links', 'operations'] as const) {
      const toToggle = await named(name).evaluateAll(
        (boxes: HTMLInputElement[], chosen: string[]) =>
          boxes.filter((box) => box.checked !== chosen.includes(box.value)).map((box) => box.value),
        draft[name],
      );
      for (const value of toToggle)
        await this.controls.locator(`[name=${name}][value="${value}"]`).click();
    }
  }

  async start(settings: LabSettings): Promise<void> {
    await this.fillIn(settings);
    await throwIfShown(this.controls.getByRole('alert'));
    await this.controls.getByRole('button', { name: 'Run', exact: true }).click();
  }

  /** Waits for as long as the run takes. It does not poll, which would disturb the measuring. */
  async finish(): Promise<void> {
    await this.page.locator('.lab').evaluate(
      (lab: HTMLElement) =>
        new Promise<void>((resolve) => {
          if (lab.dataset.phase === 'idle') return resolve();
          new MutationObserver((_, observer) => {
            if (lab.dataset.phase !== 'idle') return;
            observer.disconnect();
            resolve();
          }).observe(lab, { attributeFilter: ['data-phase'] });
        }),
      undefined,
      { timeout: 0 },
    );
    await throwIfShown(this.test.getByRole('alert'));
  }

  /** Throws with the page's own message if the settings are refused or the run fails. */
  async run(settings: LabSettings): Promise<void> {
    await this.start(settings);
    await this.finish();
  }

  async exportJson(): Promise<LabReport> {
    return JSON.parse(await this.#export('JSON'));
  }

  exportCsv(): Promise<string> {
    return this.#export('CSV');
  }

  exportHtml(): Promise<string> {
    return this.#export('HTML');
  }

  /** Loads files, given by name and content. */
  async load(files: Record<string, string>): Promise<void> {
    await this.page.getByLabel('Load exports').setInputFiles(
      Object.entries(files).map(([name, text]) => ({
        name,
        mimeType: 'application/json',
        buffer: Buffer.from(text),
      })),
    );
  }

  async setBandwidth(upMbit: string, downMbit: string): Promise<void> {
    await this.advice.getByLabel('Upload (Mbit/s)').fill(upMbit);
    await this.advice.getByLabel('Download (Mbit/s)').fill(downMbit);
  }

  async openDetails(): Promise<void> {
    await this.page.locator('.lab-details').waitFor();
    for (const summary of await this.page.locator('.lab-details summary').all())
      await summary.click();
  }

  async #export(format: string): Promise<string> {
    const [download] = await Promise.all([
      this.page.waitForEvent('download'),
      this.page.getByRole('button', { name: `Export ${format}` }).click(),
    ]);
    return readFile(await download.path(), 'utf8');
  }
}

async function throwIfShown(alert: Locator): Promise<void> {
  const [message] = await alert.allInnerTexts();
  if (message !== undefined) throw new Error(message.replace(/\n+/g, ': '));
}
