import {
  type Entry,
  type FileEntry,
  type MoveReport,
  messageOf,
  type TrashItem,
  type Vault,
} from '../../engine/index.ts';

export interface SentFile {
  path: string;
  bytes: Uint8Array;
  modified: number;
  isAcknowledged: boolean;
  /** Its path, and those that someone set out to move it to. */
  places: Set<string>;
  /** Someone set out to remove one of its places after its upload began. */
  mayBeRemoved: boolean;
  /** It may be in a trash that collectors empty. */
  mayExpire: boolean;
  /** How often someone set out to trash it. */
  trashings: number;
}

/** What something that is under way may do to a file. */
type Effect = (file: SentFile) => void;

export function isOwed({ isAcknowledged, mayBeRemoved, mayExpire }: SentFile): boolean {
  return isAcknowledged && !mayBeRemoved && !mayExpire;
}

/** What the users have done and been told, against which a vault is checked. */
export class Ledger {
  readonly files: SentFile[] = [];
  /** The records whose versions of a path are known to be removed. */
  #removed: { path: string; record: string }[] = [];
  readonly #underWay = new Set<Effect>();
  /** Those that are under way, or have failed and may still show. */
  readonly #unconfirmed = new Set<Effect>();
  /** Whether the vault is known to keep its trash for ever. */
  keepsTrash = false;

  add(path: string, bytes: Uint8Array, modified: number): SentFile {
    const fate = { isAcknowledged: false, mayBeRemoved: false, mayExpire: false, trashings: 0 };
    const file = { path, bytes, modified, places: new Set([path]), ...fate };
    // An upload skips content that is there, so a change to that which is on its way takes it along.
    if (this.files.some((it) => it.places.has(path) && Buffer.compare(it.bytes, bytes) === 0))
      for (const _ of this.#unconfirmed) for (const effect of this.#unconfirmed) effect(file);
    this.files.push(file);
    this.#applyEffects();
    return file;
  }

  /**
   * Gives a function that takes the ledger back to now. Files are then owed only if `held` has them,
   * where that is given. A move is never undone, since a place is only one where a file may be.
   */
  backup(): (held?: ReadonlySet<SentFile>) => void {
    const states = new Map(this.files.map((file) => [file, { ...file }]));
    const { keepsTrash } = this;
    const removed = [...this.#removed];
    return (held) => {
      for (const file of this.files) {
        Object.assign(file, states.get(file) ?? { isAcknowledged: false });
        if (held && !held.has(file)) file.isAcknowledged = false;
      }
      this.keepsTrash = keepsTrash;
      // A removal that most providers lack may have been undone on purpose.
      this.#removed = held ? [] : removed;
    };
  }

  async remove(vault: Vault, path: string): Promise<void> {
    const entry = await vault.find(path);
    if (!entry) return;
    const effect: Effect = (file) => {
      file.mayBeRemoved ||= mayBeAt(file, path);
    };
    // A file's removal takes the versions in its entry, but a folder's looks for more.
    if (entry.type === 'folder')
      return void (await this.#during(effect, () => vault.remove(entry)));
    this.files.forEach(effect);
    await this.#confirming(effect, () => vault.remove(entry));
    this.#removed.push(...entry.records.map((record) => ({ path, record })));
  }

  move(vault: Vault, from: string, to: string): Promise<MoveReport> {
    const effect: Effect = ({ places }) => {
      for (const place of [...places])
        if (isAt(place, from)) places.add(to + place.slice(from.length));
    };
    return this.#during(effect, () => vault.move([{ from, to }], { onClash: 'new-version' }));
  }

  trash(vault: Vault, entry: Entry): Promise<TrashItem[]> {
    // Its last restore was not confirmed, so its data may be gone, which no later one undoes.
    for (const file of this.files) {
      if (file.mayExpire && entry.type === 'file' && entry.modified === file.modified)
        file.mayBeRemoved = true;
    }
    const effect: Effect = (file) => {
      if (!mayBeAt(file, entry.path)) return;
      file.trashings += 1;
      file.mayExpire = !this.keepsTrash;
    };
    return this.#during(effect, () => vault.trash.add([entry]));
  }

  /** A file that is reported as restored is owed again, though a collector was expiring it. */
  async restore(vault: Vault, item: TrashItem): Promise<MoveReport> {
    const { entry } = item;
    const twins = this.files.filter(
      (it) => entry.type === 'file' && it.modified === entry.modified,
    );
    const [file] = twins.length === 1 && this.#underWay.size === 0 ? twins : [];
    const trashings = file?.trashings;
    const report = await vault.trash.restore([item], { onClash: 'new-version' });
    if (file && file.trashings === trashings && report.doubtful.length === 0)
      file.mayExpire = false;
    return report;
  }

  async #during<Result>(effect: Effect, task: () => Promise<Result>): Promise<Result> {
    this.#underWay.add(effect);
    this.#applyEffects();
    return this.#confirming(effect, task).finally(() => this.#underWay.delete(effect));
  }

  async #confirming<Result>(effect: Effect, task: () => Promise<Result>): Promise<Result> {
    this.#unconfirmed.add(effect);
    const result = await task();
    this.#unconfirmed.delete(effect);
    return result;
  }

  /** Once for each, since one may bring a file to where another takes it from. */
  #applyEffects(): void {
    for (const _ of this.#underWay) for (const effect of this.#underWay) this.files.forEach(effect);
  }

  /** Of a vault that has heard from every provider. Gives the versions that cannot be read. */
  async checkAll(vault: Vault): Promise<number> {
    const { entries, readable, failures } = await this.readAll(vault);
    for (const { path, record } of this.#removed) {
      if (entries.get(path)?.records.includes(record)) throw new Error(`${path} has come back.`);
    }
    const lost = this.files.find((file) => isOwed(file) && !readable.has(file));
    if (lost) throw new Error(`The acknowledged file ${lost.path} is lost. ${failures.join(' ')}`);
    return failures.length;
  }

  /** Reads every version, in the trash too. */
  async readAll(vault: Vault) {
    const entries = new Map<string, FileEntry>();
    for await (const entry of vault.walk(await vault.get(''))) {
      if (entry.type === 'file') entries.set(entry.path, entry);
    }
    const readable = new Set<SentFile>();
    const failures: string[] = [];
    for (const entry of [...entries.values(), ...(await filesInTrash(vault))]) {
      for (const version of [entry, ...entry.earlier]) {
        const outcome = await this.#read(vault, entry.path, version);
        if (typeof outcome === 'string') failures.push(`${entry.path}: ${outcome}`);
        else for (const file of outcome) readable.add(file);
      }
    }
    return { entries, readable, failures };
  }

  /** Of a vault that may be out of date, while others write, collect and repair. */
  async checkOne(vault: Vault, file: SentFile): Promise<void> {
    const entry = await vault.find(file.path);
    if (entry?.type !== 'file') return;
    const outcome = await this.#read(vault, file.path, entry);
    // A version that was never acknowledged may have lost its packs to a collector.
    if (typeof outcome !== 'string' || outcome.includes('has been freed')) return;
    if (entry.modified === file.modified && isOwed(file))
      throw new Error(`The acknowledged file ${file.path} does not read: ${outcome}`);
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
    const equal = this.files.filter((file) => file.places.has(path) && bytes.equals(file.bytes));
    if (equal.length === 0) throw new Error(`${path} has bytes that nobody stored.`);
    return equal;
  }
}

/** Each under the path that it had. */
async function filesInTrash(vault: Vault): Promise<FileEntry[]> {
  const files: FileEntry[] = [];
  for (const { path, entry } of await vault.trash.list()) {
    for await (const it of entry.type === 'file' ? [entry] : vault.walk(entry)) {
      if (it.type === 'file') files.push({ ...it, path: path + it.path.slice(entry.path.length) });
    }
  }
  return files;
}

function mayBeAt({ places }: SentFile, path: string): boolean {
  return [...places].some((place) => isAt(place, path));
}

function isAt(path: string, place: string): boolean {
  return path === place || path.startsWith(`${place}/`);
}
