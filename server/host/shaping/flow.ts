import type { Socket } from 'node:net';

/** Enough to keep a fast link busy between ticks; little enough that senders feel a slow one. */
const BACKLOG_MS = 50;
const LEAST_BACKLOG_BYTES = 64 * 1024;
const MOST_BACKLOG_BYTES = 2 * 1024 * 1024;

/** One direction of one connection. Bytes wait for their turn, and then for the delay. */
export class Flow {
  /** Set by whoever schedules the flow. */
  bytesPerMs = Number.POSITIVE_INFINITY;
  readonly #source: Socket;
  readonly #sink: Socket;
  readonly #backlog: Buffer[] = [];
  readonly #inFlight: { dueAt: number; bytes: Buffer }[] = [];
  #backlogBytes = 0;

  constructor(source: Socket, sink: Socket, onWork: () => void) {
    this.#source = source;
    this.#sink = sink;
    source.on('data', (bytes: Buffer) => {
      this.#backlog.push(bytes);
      this.#backlogBytes += bytes.length;
      if (this.#isFull) source.pause();
      onWork();
    });
    source.on('end', onWork);
  }

  /** The bytes that it could send now. A receiver that does not read holds them back. */
  get demand(): number {
    return this.#sink.writableLength > MOST_BACKLOG_BYTES ? 0 : this.#backlogBytes;
  }

  get isIdle(): boolean {
    return this.#backlogBytes === 0 && this.#inFlight.length === 0;
  }

  /** Puts `length` bytes of the backlog on the wire, to arrive at `dueAt`. */
  send(length: number, dueAt: number): void {
    this.#backlogBytes -= length;
    for (let left = length; left > 0; ) {
      const first = this.#backlog[0] as Buffer;
      const bytes = first.subarray(0, left);
      if (bytes.length === first.length) this.#backlog.shift();
      else this.#backlog[0] = first.subarray(left);
      this.#inFlight.push({ dueAt, bytes });
      left -= bytes.length;
    }
    if (!this.#isFull) this.#source.resume();
  }

  deliver(now: number): void {
    const firstLate = this.#inFlight.findIndex(({ dueAt }) => dueAt > now);
    const arrived = this.#inFlight.splice(0, firstLate < 0 ? this.#inFlight.length : firstLate);
    this.#sink.cork();
    for (const { bytes } of arrived) this.#sink.write(bytes);
    this.#sink.uncork();
    if (this.isIdle && this.#source.readableEnded) this.#sink.end();
  }

  get #isFull(): boolean {
    const wanted = Math.max(LEAST_BACKLOG_BYTES, this.bytesPerMs * BACKLOG_MS);
    return this.#backlogBytes >= Math.min(MOST_BACKLOG_BYTES, wanted);
  }
}
