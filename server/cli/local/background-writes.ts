import { foldedPath } from './local-names.ts';

const WRITES_AT_ONCE = 32;

/** Small files are written several at a time, since each takes many short calls to the disk. */
export class BackgroundWrites {
  /** By folded path. None rejects. */
  readonly #running = new Map<string, Promise<void>>();
  #failure: { error: unknown } | undefined;

  /** Waits for room, and for a write whose name the disk may take for this one. */
  async makeRoomFor(path: string): Promise<void> {
    await this.#running.get(foldedPath(path));
    if (this.#running.size >= WRITES_AT_ONCE) await this.#running.values().next().value;
    if (this.#failure) throw this.#failure.error;
  }

  /** If `write` fails, the next call of another method throws. */
  add(path: string, write: Promise<void>): void {
    const key = foldedPath(path);
    const ended = write
      .catch((error) => {
        this.#failure ??= { error };
      })
      .finally(() => this.#running.delete(key));
    this.#running.set(key, ended);
  }

  async finish(): Promise<void> {
    await Promise.all(this.#running.values());
    if (this.#failure) throw this.#failure.error;
  }
}
