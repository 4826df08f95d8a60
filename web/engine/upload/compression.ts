import * as v from 'valibot';
import { type Catalog, type CommitParts, commitChange, ValueTable } from '../catalog/index.ts';
import { type Coding, schemeById } from '../schemes/index.ts';

const COMPRESSION = new ValueTable('compression', v.boolean());

/** Whether new data is compressed, on every device. */
export class CompressionSetting {
  readonly #parts: CommitParts;

  /** @internal */
  constructor(parts: CommitParts) {
    this.#parts = parts;
  }

  get(): Promise<boolean> {
    return isOn(this.#parts.catalog);
  }

  /** What is stored stays as it is. */
  async set(isCompressing: boolean): Promise<void> {
    const { catalog, session } = this.#parts;
    await catalog.sync(session.signal);
    if ((await this.get()) !== isCompressing)
      await commitChange(this.#parts, { values: [COMPRESSION.set(isCompressing)] });
  }
}

/** Whether a new stripe is compressed. The `Pacer` chooses the level. */
export async function compressionFor(catalog: Catalog, coding: Coding): Promise<boolean> {
  // These take their keys from the content, and must make equal pieces of it in every vault.
  if (schemeById(coding.scheme).deduplication) return false;
  return isOn(catalog);
}

async function isOn(catalog: Catalog): Promise<boolean> {
  return (await catalog.read((view) => COMPRESSION.get(view))) ?? true;
}
