import {
  type Bytes,
  concatBytes,
  discard,
  equalBytes,
  randomBytes,
  utf8,
} from '../../util/index.ts';
import { applyKeystream } from './keystream.ts';

// Lamassu's two tiers, for the scheme and for mirrors alike. A data block is encrypted under a key
// that follows from its content, so equal blocks stay equal. Metadata blocks hold those keys.

/** Of the inner key, the outer key and each block's key. */
export const KEY_BYTES = 32;
export const NONCE_BYTES = 12;
/** What sealing adds to a metadata block's body: the nonce and the tag. */
export const SEAL_BYTES = NONCE_BYTES + 16;

/** A runtime may have a quicker way to these than WebCrypto, whose calls cost more than 4 KiB do. */
export interface BlockPrimitives {
  hmacSha256(key: Bytes): Promise<(data: Bytes) => Promise<Bytes>>;
  /** AES-256-CTR from a counter block of zero. `output` may be `input`. */
  aesCtr(key: Bytes, input: Bytes, output: Bytes): Promise<void>;
}

export const WEB_PRIMITIVES: BlockPrimitives = {
  async hmacSha256(rawKey) {
    const algorithm = { name: 'HMAC', hash: 'SHA-256' };
    const key = await crypto.subtle.importKey('raw', rawKey, algorithm, false, ['sign']);
    return async (data) => new Uint8Array(await crypto.subtle.sign('HMAC', key, data));
  },
  async aesCtr(key, input, output) {
    const result = await applyKeystream(key, input);
    output.set(result);
    discard(result);
  },
};

/** The data blocks of everyone who shares an inner key. */
export class DataBlocks {
  readonly keyOf: (plain: Bytes) => Promise<Bytes>;
  readonly #primitives: BlockPrimitives;

  private constructor(keyOf: DataBlocks['keyOf'], primitives: BlockPrimitives) {
    this.keyOf = keyOf;
    this.#primitives = primitives;
  }

  static async under(innerKey: Bytes, primitives = WEB_PRIMITIVES): Promise<DataBlocks> {
    return new DataBlocks(await primitives.hmacSha256(innerKey), primitives);
  }

  /** `key` is `keyOf(plain)`, so it never meets another plaintext. */
  encrypt(key: Bytes, plain: Bytes, stored: Bytes): Promise<void> {
    return this.#primitives.aesCtr(key, plain, stored);
  }

  /** Whether the block and the key belong together. Only then is `plain` of any use. */
  async open(key: Bytes, stored: Bytes, plain: Bytes): Promise<boolean> {
    await this.#primitives.aesCtr(key, stored, plain);
    return equalBytes(await this.keyOf(plain), key);
  }
}

/** The metadata blocks of one stripe or one mirror. Each opens only at its own place there. */
export class MetadataBlocks {
  readonly #key: CryptoKey;

  private constructor(key: CryptoKey) {
    this.#key = key;
  }

  /** A key for each `id` keeps the outer key far from GCM's limit on nonces. */
  static async under(outerKey: Bytes, id: Bytes): Promise<MetadataBlocks> {
    const hmac = await WEB_PRIMITIVES.hmacSha256(outerKey);
    const key = await hmac(concatBytes(utf8('strew metadata'), id));
    return new MetadataBlocks(
      await crypto.subtle.importKey('raw', key, 'AES-GCM', false, ['encrypt', 'decrypt']),
    );
  }

  /** A block that is ever written again must be left to take a random nonce. */
  async seal(
    header: Bytes,
    position: number,
    body: Bytes,
    nonce = randomBytes(NONCE_BYTES),
  ): Promise<Bytes> {
    const sealed = await crypto.subtle.encrypt(gcm(header, position, nonce), this.#key, body);
    return concatBytes(nonce, new Uint8Array(sealed));
  }

  /** Undefined when it was altered, or sealed under another key or for another place. */
  open(header: Bytes, position: number, sealed: Bytes): Promise<Bytes | undefined> {
    const algorithm = gcm(header, position, sealed.subarray(0, NONCE_BYTES));
    return crypto.subtle.decrypt(algorithm, this.#key, sealed.subarray(NONCE_BYTES)).then(
      (body) => new Uint8Array(body),
      () => undefined,
    );
  }
}

function gcm(header: Bytes, position: number, iv: Bytes): AesGcmParams {
  const additionalData = concatBytes(header, new Uint8Array(8));
  new DataView(additionalData.buffer).setBigUint64(header.length, BigInt(position));
  return { name: 'AES-GCM', iv, additionalData };
}

/** Views of the whole blocks in `bytes`. */
export function blocksOf(bytes: Bytes, blockBytes: number): Bytes[] {
  return Array.from({ length: Math.floor(bytes.length / blockBytes) }, (_, i) =>
    bytes.subarray(i * blockBytes, (i + 1) * blockBytes),
  );
}
