import { messageOf, type Vault } from '../../src/engine/index.ts';
import type { FileEntry } from '../../src/engine/vault/catalog/entries.ts';

export interface SentFile {
  path: string;
  bytes: Uint8Array;
  modified: number;
  isAcknowledged: boolean;
  /** Someone set out to remove its path after its upload began. */
  mayBeRemoved: boolean;
}

/** What the users have done and been told, against which a vault is checked. */
export class Ledger {
  readonly files: SentFile[] = [];
  /** The records whose versions of a path are known to be removed. */
  readonly #removed: { path: string; record: string }[] = [];
  readonly #removing = new Set<{ path: string }>();

  add(path: string, bytes: Uint8Array, modified: number): SentFile {
    const mayBeRemoved = [...this.#removing].some((it) => isAt(path, it.path));
    const file = { path, bytes, modified, isAcknowledged: false, mayBeRemoved };
    this.files.push(file);
    return file;
  }

  async remove(vault: Vault, path: string): Promise<void> {
    const entry = await vault.find(path);
    if (!entry) return;
    const removal = { path };
    // A file's removal takes the versions in its entry, but a folder's looks for more.
    if (entry.type === 'folder') this.#removing.add(removal);
    for (const file of this.files) if (isAt(file.path, path)) file.mayBeRemoved = true;
    await vault.remove(entry).finally(() => this.#removing.delete(removal));
    if (entry.type === 'file')
      this.#removed.push(...entry.records.map((record) => ({ path, record })));
  }

  /** Of a vault that has heard from every provider. Gives the versions that cannot be read. */
  async checkAll(vault: Vault): Promise<number> {
    const entries = new Map<string, FileEntry>();
    for await (const entry of vault.walk(await vault.get(''))) {
      if (entry.type === 'file') entries.set(entry.path, entry);
    }
    for (const { path, record } of this.#removed) {
      if (entries.get(path)?.records.includes(record)) throw new Error(`${path} has come back.`);
    }
    const owed = new Set(this.files.filter((it) => it.isAcknowledged && !it.mayBeRemoved));
    const failures: string[] = [];
    for (const entry of entries.values()) {
      for (const version of [entry, ...entry.earlier]) {
        const outcome = await this.#read(vault, entry.path, version);
        if (typeof outcome === 'string') failures.push(`${entry.path}: ${outcome}`);
        else for (const file of outcome) owed.delete(file);
      }
    }
    const [lost] = owed;
    if (lost) throw new Error(`The acknowledged file ${lost.path} is lost. ${failures.join(' ')}`);
    return failures.length;
  }

  /** Of a vault that may be out of date, while others write, collect and repair. */
  async checkOne(vault: Vault, file: SentFile): Promise<void> {
    const entry = await vault.find(file.path);
    if (entry?.type !== 'file') return;
    const outcome = await this.#read(vault, file.path, entry);
    // A version that was never acknowledged may have lost its packs to a collector.
    if (typeof outcome !== 'string' || outcome.includes('has been freed')) return;
    const isOwed = entry.modified === file.modified && !file.mayBeRemoved;
    if (isOwed) throw new Error(`The acknowledged file ${file.path} does not read: ${outcome}`);
  }

  /** The files that it equals, or why it cannot be read. */
  async #read(vault: Vault, path: string, version): Promise<SentFile[] | string> {
    const parts: Uint8Array[] = [];
    try {
      for await (const part of vault.read(version)) parts.push(part);
    } catch (error) {
      return messageOf(error);
    }
    const bytes = Buffer.concat(parts);
    const equal = this.files.filter((file) => file.path === path && bytes.equals(file.bytes));
    if (equal.length === 0) throw new Error(`${path} has bytes that nobody stored.`);
    return equal;
  }
}

function isAt(path: string, place: string): boolean {
  return path === place || path.startsWith(`${place}/`);
}
