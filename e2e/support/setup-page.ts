import { expect, type Locator, type Page } from '@playwright/test';
import { OFFERED_TYPES, type OfferedType } from '../../web/app/setup/provider-fields.ts';
import { addressOf, type ProviderConfig } from '../../web/engine/providers/config.ts';

/** The set-up flow, driven as a person would. */
export class SetupPage {
  readonly page: Page;
  readonly added: Locator;
  readonly alert: Locator;

  constructor(page: Page) {
    this.page = page;
    this.added = page.getByRole('list', { name: 'Added providers' }).getByRole('listitem');
    this.alert = page.getByRole('alert');
  }

  press(name: string): Promise<void> {
    return this.page.getByRole('button', { name, exact: true }).click();
  }

  /** Pastes carelessly: with spaces around each value, and a slash after an address. */
  async submit(config: ProviderConfig, button = 'Test and add'): Promise<void> {
    const { title, fields } = OFFERED_TYPES.find(({ id }) => id === config.type) as OfferedType;
    await this.page.getByRole('radio', { name: title }).check();
    const values: Record<string, string | undefined> = { ...config };
    for (const { name, label, isOptional } of fields) {
      const value = values[name] ?? '';
      await this.page
        .getByLabel(isOptional ? `${label} (optional)` : label, { exact: true })
        .fill(` ${value}${value.startsWith('http') ? '/' : ''} `);
    }
    await this.press(button);
  }

  async add(config: ProviderConfig): Promise<void> {
    await this.submit(config);
    await expect(this.added.last()).toContainText(addressOf(config));
  }

  /** Creates the vault, and gives the path of its saved kit. */
  async finish(): Promise<string> {
    await this.press('Create the vault');
    return this.saveKit();
  }

  async saveKit(): Promise<string> {
    await expect(this.page.getByRole('button', { name: 'Go to my files' })).toBeDisabled();
    const saving = this.page.waitForEvent('download');
    await this.press('Save the recovery kit');
    const kit = await (await saving).path();
    await this.press('Go to my files');
    return kit;
  }
}
