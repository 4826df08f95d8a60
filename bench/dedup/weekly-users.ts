import { at, type Bytes, KIB, range } from '../../web/engine/util/index.ts';
import { Random } from '../../web/testing/simulation/random.ts';
import { noise, splice } from './content.ts';

/** Of each user's first backup: what everyone has, and one disk image that changes in place. */
const SHARES = { common: 0.3, image: 0.3 };
/** Each week, as shares of the user's own files, of the image's pages and of the first backup. */
const WEEKLY = { edited: 0.1, removed: 0.01, rewrittenPages: 0.01, ownNew: 0.01, commonNew: 0.01 };
const FILE_BYTES = { least: 4 * KIB, most: 2048 * KIB };
const MOST_EDIT_BYTES = 2 * KIB;
const PAGE_BYTES = 4 * KIB;
const PAGES_IN_A_RUN = 8;

export type Home = Map<string, Bytes>;

/** Users whose files partly overlap, and change a little every week. The seed fixes every byte. */
export class WeeklyUsers {
  readonly #random = new Random(2015);
  readonly #homeBytes: number;
  readonly #common: Home = new Map();
  readonly #users: { own: Home; image: Bytes }[];
  #files = 0;

  constructor(users: number, homeBytes: number) {
    this.#homeBytes = homeBytes;
    this.#addFiles(this.#common, SHARES.common);
    const pages = Math.round((SHARES.image * homeBytes) / PAGE_BYTES);
    this.#users = range(0, users).map(() => ({
      own: this.#addFiles(new Map(), 1 - SHARES.common - SHARES.image),
      image: noise(this.#random, pages * PAGE_BYTES),
    }));
  }

  /** A user's files as they are this week. Later weeks never change these bytes. */
  homeOf(user: number): Home {
    const { own, image } = at(this.#users, user);
    return new Map([...this.#common, ...own, ['disk.img', image]]);
  }

  passWeek(): void {
    this.#addFiles(this.#common, WEEKLY.commonNew);
    for (const user of this.#users) {
      for (const [name, bytes] of user.own) {
        if (this.#random.chance(WEEKLY.removed)) user.own.delete(name);
        else if (this.#random.chance(WEEKLY.edited)) user.own.set(name, this.#edit(bytes));
      }
      this.#addFiles(user.own, WEEKLY.ownNew);
      user.image = this.#rewritePages(user.image);
    }
  }

  /** Sizes are spread evenly on a logarithmic scale: many small files, and most bytes in few. */
  #addFiles(home: Home, share: number): Home {
    const { least, most } = FILE_BYTES;
    for (let left = Math.round(share * this.#homeBytes); left > 0; ) {
      const size = Math.min(left, Math.round(least * (most / least) ** this.#random.fraction()));
      home.set(`file-${this.#files++}.bin`, noise(this.#random, size));
      left -= size;
    }
    return home;
  }

  /** Replaces some bytes by a different number of others, which shifts the rest of the file. */
  #edit(bytes: Bytes): Bytes {
    const random = this.#random;
    const offset = random.between(0, bytes.length);
    const removed = random.between(0, Math.min(MOST_EDIT_BYTES, bytes.length - offset));
    return splice(bytes, offset, removed, noise(random, random.between(1, MOST_EDIT_BYTES)));
  }

  #rewritePages(image: Bytes): Bytes {
    const changed = image.slice();
    const pages = image.length / PAGE_BYTES;
    for (let runs = (WEEKLY.rewrittenPages * pages) / PAGES_IN_A_RUN; runs > 0; runs--) {
      const page = this.#random.between(0, pages - PAGES_IN_A_RUN);
      changed.set(noise(this.#random, PAGES_IN_A_RUN * PAGE_BYTES), page * PAGE_BYTES);
    }
    return changed;
  }
}
