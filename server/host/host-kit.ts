import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, StrewError } from '../../web/engine/errors.ts';
import { formatProvidersFile, type ProvidersFile } from '../../web/engine/providers/index.ts';
import { Budget, quote } from '../../web/engine/util/index.ts';
import { createPrivateFolder, exists, replaceFile } from '../node/util/files.ts';

const EARLIER_KITS = 'earlier-kits';

export interface KitPlace {
  path: string;
  /** Reads it, and makes its paths absolute. */
  load(path: string): Promise<ProvidersFile>;
}

/** The host's recovery kit. Its file may be edited or replaced while the host runs. */
export class HostKit {
  /** As last read. Undefined until a vault has been set up. */
  current: ProvidersFile | undefined;
  readonly #place: KitPlace;
  readonly #data: string;
  readonly #turn = new Budget(1);

  constructor(place: KitPlace, data: string) {
    this.#place = place;
    this.#data = data;
  }

  /** A file that has gone is an error, and no reason to set up another vault. */
  read(): Promise<ProvidersFile | undefined> {
    return this.#turn.run(1, undefined, () => this.#read());
  }

  /**
   * Keeps a copy of the kit that it replaces. `seen` is that kit as the page last had it, so that a
   * tab left open cannot undo a later change. Gives false if nothing has changed.
   */
  replace(kit: ProvidersFile, seen: string | undefined): Promise<boolean> {
    return this.#turn.run(1, undefined, async () => {
      const earlier = await this.#read();
      const [before, after] = [earlier && formatProvidersFile(earlier), formatProvidersFile(kit)];
      if (before === after) return false;
      if (kit.vault === undefined) throw new StrewError('invalid', 'That kit names no vault.');
      if ((earlier?.vault ?? kit.vault) !== kit.vault) {
        throw new StrewError('exists', 'This host serves another vault already.');
      }
      if (before !== seen) {
        throw new StrewError('exists', 'Its kit has changed since this page read it.');
      }
      await this.#write(after, before).catch((cause) => {
        const message = `Cannot write ${quote(this.#place.path)}: ${messageOf(cause)}.`;
        throw new StrewError('failed', message, { cause });
      });
      await this.#read();
      return true;
    });
  }

  async #read(): Promise<ProvidersFile | undefined> {
    const { path, load } = this.#place;
    if (this.current || (await exists(path))) this.current = await load(path);
    return this.current;
  }

  async #write(text: string, earlier: string | undefined): Promise<void> {
    const { path } = this.#place;
    if (earlier === undefined) return replaceFile(path, text, 0o600);
    const folder = join(this.#data, EARLIER_KITS);
    await createPrivateFolder(folder);
    const time = new Date().toISOString().replaceAll(':', '');
    await replaceFile(join(folder, `${time}.json`), earlier, 0o600);
    await replaceFile(await realpath(path), text, 0o600);
  }
}
