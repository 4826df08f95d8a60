import { createHash, type Hash, hash as hashOnce } from 'node:crypto';
import { StrewError } from '../../../web/engine/errors.ts';
import {
  decodePackHead,
  isPackName,
  MAX_OBJECT_BYTES,
  measurePackHead,
  type ObjectName,
  PACK_HEADER_BYTES,
  type Span,
  schemeCodeOf,
  splitName,
} from '../../../web/engine/format/index.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { type ObjectStore, slicesOf } from './object-store.ts';

/** Checks a stream of bytes against its name. Both methods throw a `Refusal` at the first fault. */
export interface ObjectCheck {
  update(chunk: Uint8Array): void;
  /** For a pack, returns its head and its verified spans. */
  finish(): CheckedPack | undefined;
}

/** Each span's hash has been computed from its bytes, not just taken from the head. */
export interface CheckedPack {
  head: Uint8Array;
  schemeCode: number;
  spans: Span[];
}

export function startCheck(name: ObjectName, maxBytes?: number): ObjectCheck {
  const { hash } = splitName(name);
  const content = isPackName(name) ? new PackCheck(hash) : wholeHashCheck(hash);
  const limit = sizeLimit(name, maxBytes);
  let total = 0;
  return {
    update(chunk) {
      total += chunk.length;
      if (total > limit) throw tooLarge(name, limit);
      content.update(chunk);
    },
    finish: () => content.finish(),
  };
}

export function checkSize(name: ObjectName, bytes: number, maxBytes?: number): void {
  const limit = sizeLimit(name, maxBytes);
  if (bytes > limit) throw tooLarge(name, limit);
}

/** The format's limit for the object's kind, or an operator's `maxBytes` where that is lower. */
export function sizeLimit(name: ObjectName, maxBytes = Number.POSITIVE_INFINITY): number {
  return Math.min(MAX_OBJECT_BYTES[splitName(name).kind], maxBytes);
}

/** SHA-256. By way of a string it takes half the time for 2 KiB, since it allocates no buffer. */
export function fingerprintOf(bytes: Uint8Array): Buffer {
  return Buffer.from(hashOnce('sha256', bytes, 'binary'), 'binary');
}

function tooLarge(name: ObjectName, limit: number): Refusal {
  return new Refusal('too-large', `${splitName(name).kind} hold at most ${limit} bytes`);
}

function wholeHashCheck(expected: string): ObjectCheck {
  const hash = createHash('sha256');
  return {
    update: (chunk) => hash.update(chunk),
    finish() {
      if (hash.digest('hex') !== expected) throw new Refusal('wrong-bytes');
      return undefined;
    },
  };
}

/** Keeps only the head. Spans are hashed where they lie, as they pass. */
class PackCheck implements ObjectCheck {
  readonly #expectedHeadHash: string;
  /** The header at first; once that is in, the whole head. */
  #head = new Uint8Array(PACK_HEADER_BYTES);
  #headFilled = 0;
  /** Known once the head has been checked. */
  #spans: Span[] | undefined;
  #spanIndex = 0;
  #spanFilled = 0;
  /** Only while a span is part way in. */
  #spanHash: Hash | undefined;

  constructor(expectedHeadHash: string) {
    this.#expectedHeadHash = expectedHeadHash;
  }

  update(chunk: Uint8Array): void {
    let rest = chunk;
    while (!this.#spans && rest.length > 0) rest = this.#takeHead(rest);
    if (this.#spans) this.#takeSpans(this.#spans, rest);
  }

  finish(): CheckedPack {
    if (this.#spanIndex !== this.#spans?.length) {
      throw new Refusal('wrong-bytes', 'the pack is cut short');
    }
    return { head: this.#head, schemeCode: schemeCodeOf(this.#head), spans: this.#spans };
  }

  /** Returns the bytes that it had no use for. */
  #takeHead(bytes: Uint8Array): Uint8Array {
    const part = bytes.subarray(0, this.#head.length - this.#headFilled);
    this.#head.set(part, this.#headFilled);
    this.#headFilled += part.length;
    if (this.#headFilled === this.#head.length) this.#readHead();
    return bytes.subarray(part.length);
  }

  #readHead(): void {
    const head = this.#head;
    const headBytes = refuseUnparsable(() => measurePackHead(head));
    if (headBytes > head.length) {
      this.#head = new Uint8Array(headBytes);
      this.#head.set(head);
    } else if (createHash('sha256').update(head).digest('hex') === this.#expectedHeadHash) {
      this.#spans = refuseUnparsable(() => decodePackHead(head)).spans;
    } else {
      throw new Refusal('wrong-bytes', "the pack's head has another hash");
    }
  }

  #takeSpans(spans: Span[], bytes: Uint8Array): void {
    let rest = bytes;
    for (let span = spans[this.#spanIndex]; span; span = spans[++this.#spanIndex]) {
      const part = rest.subarray(0, span.length - this.#spanFilled);
      rest = rest.subarray(part.length);
      this.#spanFilled += part.length;
      if (this.#spanFilled < span.length) {
        this.#spanHash = (this.#spanHash ?? createHash('sha256')).update(part);
        return;
      }
      const sha256 = this.#spanHash?.update(part).digest() ?? fingerprintOf(part);
      if (!sha256.equals(span.sha256)) {
        throw new Refusal('wrong-bytes', `span ${this.#spanIndex} has another hash`);
      }
      this.#spanHash = undefined;
      this.#spanFilled = 0;
    }
    if (rest.length > 0) throw new Refusal('wrong-bytes', 'the pack runs on past its last span');
  }
}

function refuseUnparsable<T>(parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    if (!(cause instanceof StrewError)) throw cause;
    throw cause.code === 'newer-format'
      ? new Refusal('newer-format', "the pack's format is newer than the provider", { cause })
      : new Refusal('wrong-bytes', 'it is not a valid pack', { cause });
  }
}

/** Whether a stored object would still pass the check that it passed when it was put. */
export async function isStoredSound(
  store: Pick<ObjectStore, 'read'>,
  name: ObjectName,
): Promise<boolean> {
  const range = { offset: 0, length: MAX_OBJECT_BYTES[splitName(name).kind] };
  const checking = store.read(name, range, async (reader) => {
    const check = startCheck(name);
    for await (const slice of slicesOf(reader)) {
      if (!passes(() => check.update(slice))) return false;
    }
    return passes(() => check.finish());
  });
  return checking.catch((error) => {
    if (error instanceof Refusal && error.refusal === 'wrong-bytes') return false;
    throw error;
  });
}

function passes(step: () => void): boolean {
  try {
    step();
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
