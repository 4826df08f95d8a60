import { StrewError } from '../errors.ts';
import type { Coding } from '../schemes/index.ts';
import { pieceCount, piecesNeeded } from '../schemes/index.ts';
import type { SendControls } from '../transfer/index.ts';

/** The write threshold and the skipped providers: the user sets them, and the stages read them. */
export class UploadControls implements SendControls {
  readonly #coding: Coding;
  readonly #skipped = new Set<string>();
  readonly #listeners = new Set<() => void>();
  #threshold = 0;

  constructor(coding: Coding, threshold: number | undefined) {
    this.#coding = coding;
    this.setThreshold(threshold ?? Math.min(piecesNeeded(coding) + 1, pieceCount(coding)));
  }

  get threshold(): number {
    return this.#threshold;
  }

  get skipped(): ReadonlySet<string> {
    return this.#skipped;
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  setThreshold(threshold: number): void {
    const [least, most] = [piecesNeeded(this.#coding), pieceCount(this.#coding)];
    if (!Number.isInteger(threshold) || threshold < least || threshold > most) {
      throw new StrewError(
        'invalid',
        `The write threshold must be from ${least} to ${most} for this layout, not ${threshold}.`,
      );
    }
    this.#threshold = threshold;
    for (const listener of this.#listeners) listener();
  }

  /** Lowers the threshold to what the others can reach. `lacking` have failed to take a pack. */
  skip(id: string, lacking: Iterable<string>): void {
    const survives = this.survivesWithout(id, lacking);
    if (survives < 0) {
      throw new StrewError(
        'invalid',
        'The files could not be read without that provider. Wait for it, or cancel the upload.',
      );
    }
    this.#skipped.add(id);
    this.setThreshold(Math.min(this.#threshold, piecesNeeded(this.#coding) + survives));
  }

  /** The losses that the files would survive if this provider were skipped too. May be negative. */
  survivesWithout(id: string, lacking: Iterable<string>): number {
    const missing = new Set([id, ...this.#skipped, ...lacking]).size;
    return pieceCount(this.#coding) - missing - piecesNeeded(this.#coding);
  }
}
