import type { Bytes } from '../../engine/index.ts';
import { sleep } from '../../engine/index.ts';
import { type ReadableFile, readBytes } from '../../platform/readable-file.ts';
import type { RangeAsk } from '../../platform/workers/service/protocol.ts';

/** Answers start small after a jump, so that the picture comes soon, and grow while they come fast. */
const SLICE_BYTES = { least: 256 * 1024, most: 4 * 1024 * 1024 };
/** Of playing time. A player takes a slice whole, so a longer one would only overshoot. */
const MOST_SLICE_SECONDS = 2;
const SLICE_MS = { growBelow: 1000, shrinkAbove: 4000 };
/** A browser would read up to a minute ahead of any jump. Here that grows with the time watched since. */
const SECONDS_AHEAD = { least: 2, most: 60 };
/** Firefox ends a service worker whose request waits 30 s. A small answer then keeps it alive. */
const MOST_WAIT_MS = 20_000;
const CRUMB_BYTES = 32 * 1024;
/** The end of a file, where its index may be. */
const INDEX_SHARE = 0.01;
const POLL_MS = 100;
const HAVE_FUTURE_DATA = 3;

export type Player = Pick<
  HTMLMediaElement,
  'buffered' | 'currentTime' | 'duration' | 'playbackRate' | 'played' | 'readyState' | 'seeking'
>;

/** Answers a player's range requests, a slice at a time, and no further ahead than it needs. */
export class MediaFeed {
  readonly #file: ReadableFile;
  readonly #player: Player;
  #sliceBytes = SLICE_BYTES.least;
  #nextOffset = 0;
  #asks = 0;

  constructor(file: ReadableFile, player: Player) {
    this.#file = file;
    this.#player = player;
  }

  async answer(ask: Omit<RangeAsk, 'mediaUrl'>, signal: AbortSignal): Promise<Bytes> {
    const { offset } = ask;
    const number = ++this.#asks;
    const readsOn = offset === this.#nextOffset;
    if (!readsOn) this.#sliceBytes = SLICE_BYTES.least;
    // A player that has jumped has given up its earlier request, and nothing says so.
    const isOvertaken = (): boolean => number !== this.#asks;
    // Chromium drops a film's index for good if the user jumps while it is still waiting for it.
    const mayWait = readsOn && offset < (1 - INDEX_SHARE) * this.#file.size;
    const isWanted = !mayWait || (await this.#untilWanted(isOvertaken, signal));
    const length = Math.min(ask.length, isWanted ? this.#sliceBytes : CRUMB_BYTES);
    const startedAt = performance.now();
    const bytes = await readBytes(this.#file, { offset, length }, signal);
    if (isOvertaken()) return bytes;
    this.#nextOffset = offset + bytes.length;
    if (isWanted) this.#adapt(performance.now() - startedAt);
    return bytes;
  }

  /** False if the wait ends for another reason than that the player runs low. */
  async #untilWanted(isOvertaken: () => boolean, signal: AbortSignal): Promise<boolean> {
    const deadline = performance.now() + MOST_WAIT_MS;
    while (this.#hasEnough()) {
      await sleep(POLL_MS, signal);
      if (isOvertaken() || this.#player.seeking || performance.now() > deadline) return false;
    }
    return true;
  }

  #adapt(tookMs: number): void {
    const growth = tookMs < SLICE_MS.growBelow ? 2 : tookMs > SLICE_MS.shrinkAbove ? 0.5 : 1;
    const { duration, playbackRate } = this.#player;
    // The duration is not known until the file's index has come, which can itself be megabytes.
    const playing = (MOST_SLICE_SECONDS * playbackRate * this.#file.size) / duration || Infinity;
    const wanted = Math.min(growth * this.#sliceBytes, playing, SLICE_BYTES.most);
    this.#sliceBytes = SLICE_BYTES.least * Math.max(1, Math.floor(wanted / SLICE_BYTES.least));
  }

  #hasEnough(): boolean {
    const { buffered, currentTime, playbackRate, played, readyState, seeking } = this.#player;
    if (seeking || readyState < HAVE_FUTURE_DATA) return false;
    const watched = currentTime - stretchAround(currentTime, played).start;
    const wanted = Math.min(SECONDS_AHEAD.most, SECONDS_AHEAD.least * playbackRate + watched);
    return stretchAround(currentTime, buffered).end >= currentTime + wanted;
  }
}

function stretchAround(time: number, ranges: TimeRanges): { start: number; end: number } {
  for (let i = 0; i < ranges.length; i++) {
    const [start, end] = [ranges.start(i), ranges.end(i)];
    if (start <= time && time <= end) return { start, end };
  }
  return { start: time, end: time };
}
