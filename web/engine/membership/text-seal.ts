import { base64urlnopad } from '@scure/base';
import type { Core } from '../core/index.ts';
import { type Bytes, concatBytes, randomBytes, utf8 } from '../util/index.ts';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Texts are padded to a multiple of this, to blur their length. */
const PADDING_BYTES = 32;
const NO_DATA = new Uint8Array(0);

/** Seals names for a page's address. It is synchronous, since links are made while drawing. */
export class TextSeal {
  readonly #core: Core;
  readonly #key: Bytes;

  /** @internal */
  constructor(core: Core, key: Bytes) {
    this.#core = core;
    this.#key = key;
  }

  seal(text: string): string {
    // JSON escapes the unpaired surrogates of a name that is not UTF-8, and allows spaces after it.
    const json = utf8(JSON.stringify(text));
    const plain = new Uint8Array(Math.ceil(json.length / PADDING_BYTES) * PADDING_BYTES);
    plain.fill(0x20).set(json);
    const nonce = randomBytes(NONCE_BYTES);
    const sealed = new Uint8Array(plain.length + TAG_BYTES);
    this.#core.chachaSeal(this.#key, nonce, NO_DATA, plain, sealed);
    return base64urlnopad.encode(concatBytes(nonce, sealed));
  }

  /** Undefined for anything that this vault did not seal. */
  open(token: string): string | undefined {
    try {
      const bytes = base64urlnopad.decode(token);
      const [nonce, sealed] = [bytes.slice(0, NONCE_BYTES), bytes.slice(NONCE_BYTES)];
      const plain = new Uint8Array(sealed.length - TAG_BYTES);
      if (!this.#core.chachaOpen(this.#key, nonce, NO_DATA, sealed, plain)) return undefined;
      return JSON.parse(new TextDecoder().decode(plain));
    } catch {
      return undefined;
    }
  }
}
