import type { FileHandle } from 'node:fs/promises';
import type { ByteRange } from '../../../web/engine/format/index.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { at, firstIndex, forEachAhead, getOrAdd } from '../../../web/engine/util/index.ts';
import type { RangeReader } from '../objects/object-store.ts';
import { readAt } from '../util/files.ts';
import type { PackList, Run } from './pack-list.ts';
import { SharedFolder, sharedFolderMissing } from './shared-folder.ts';

const CONTAINERS_AT_ONCE = 4;

/** The bytes of `run` from `skip` on go into `target`. */
interface Part {
  run: Run;
  skip: number;
  target: Uint8Array;
}

/**
 * Puts a pack together from its list and the containers, with no index and no write. Bytes that
 * are lost read as zeros, so that they fail their own spans' checks and the others stay of use.
 */
export class ListReader implements RangeReader {
  readonly length: number;
  readonly #list: PackList;
  readonly #file: FileHandle;
  readonly #shared: SharedFolder;
  /** Where each run ends in the pack. */
  readonly #ends: number[];
  #position: number;

  /** `file` is the list's, in the tenant's folder `store`. */
  static async open(
    store: string,
    list: PackList | undefined,
    file: FileHandle,
    range: ByteRange,
  ): Promise<ListReader> {
    if (!list) throw new Refusal('wrong-bytes', 'the stored pack is damaged');
    const shared = await SharedFolder.serving(store);
    if (!shared) throw sharedFolderMissing();
    return new ListReader(list, file, shared, range);
  }

  private constructor(list: PackList, file: FileHandle, shared: SharedFolder, range: ByteRange) {
    this.#list = list;
    this.#file = file;
    this.#shared = shared;
    this.#position = range.offset;
    this.length = Math.max(0, Math.min(range.length, list.size - range.offset));
    let end = list.head.length;
    this.#ends = list.runs.map(({ length }) => {
      end += length;
      return end;
    });
  }

  async fill(target: Uint8Array): Promise<void> {
    const { head } = this.#list;
    const start = this.#position;
    this.#position += target.length;
    const ofHead = target.subarray(0, Math.max(0, head.length - start));
    ofHead.fill(0, await readAt(this.#file, ofHead, head.offset + start));
    const parts = this.#partsByContainer(start + ofHead.length, target.subarray(ofHead.length));
    await forEachAhead(parts, CONTAINERS_AT_ONCE, undefined, ([id, its]) => this.#read(id, its));
  }

  #partsByContainer(start: number, target: Uint8Array): Map<string, Part[]> {
    const parts = new Map<string, Part[]>();
    let index = firstIndex(this.#ends, (end) => end > start);
    for (let done = 0; done < target.length; index++) {
      const run = at(this.#list.runs, index);
      const left = at(this.#ends, index) - (start + done);
      const part = { run, skip: run.length - left, target: target.subarray(done, done + left) };
      getOrAdd(parts, run.container, () => []).push(part);
      done += part.target.length;
    }
    return parts;
  }

  #read(id: string, parts: Part[]): Promise<void> {
    return this.#shared.withContainer(id, async (container) => {
      // A block of zeros, say, can fill a whole pack.
      const seen = new Map<string, Uint8Array>();
      let isWhole = true;
      for (const { run, skip, target } of parts) {
        const place = container?.locate(run.first, run.count);
        const key = `${run.first} ${skip} ${target.length}`;
        const earlier = seen.get(key);
        if (!container || place?.length !== run.length) {
          target.fill(0);
          isWhole = false;
        } else if (earlier) {
          target.set(earlier);
        } else {
          await container.read(target, place.offset + skip);
          seen.set(key, target);
        }
      }
      if (!isWhole) await this.#refuseUnlessLost();
    });
  }

  /** Spans also go missing for reasons that are no damage. */
  async #refuseUnlessLost(): Promise<void> {
    if (!(await this.#shared.exists())) throw sharedFolderMissing();
    if ((await this.#file.stat()).nlink === 0) {
      throw new Refusal('failed', 'the pack was deleted or replaced while it was read');
    }
  }
}
