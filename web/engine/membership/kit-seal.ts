import * as v from 'valibot';
import { newerFormat, StrewError } from '../errors.ts';
import { integer } from '../format/index.ts';
import type { Platform } from '../platform.ts';
import { MAX_PROVIDERS_FILE_BYTES } from '../providers/index.ts';
import { CoderPool } from '../transfer/index.ts';
import { fromHex, toHex, utf8 } from '../util/index.ts';
import { seal, unseal } from './keys.ts';
import { type Stretching, stretchingSchema } from './root.ts';
import { newStretching, wrappingKeyOf } from './vault-secret.ts';

const FORMAT = 'strew sealed kit';
const VERSION = 1;
const PURPOSE = utf8(FORMAT);

const SealedKit = v.pipe(
  v.string(),
  v.maxLength(3 * MAX_PROVIDERS_FILE_BYTES),
  v.parseJson(),
  v.union([
    v.object({
      version: v.literal(VERSION),
      stretching: stretchingSchema,
      sealed: v.pipe(
        v.string(),
        v.regex(/^[0-9a-f]+$/),
        v.check((hex) => hex.length % 2 === 0),
      ),
    }),
    v.object({ version: integer(VERSION + 1) }),
  ]),
);

type Workers = Pick<Platform, 'startWorker'>;

/** Whether `text` came from `KitSeal.seal`, sound or not. */
export function isSealedKit(text: string): boolean {
  return text.startsWith(`{"format":"${FORMAT}"`);
}

/** Seals a recovery kit under a passphrase, for keeping on a device. It holds a key, not the phrase. */
export class KitSeal {
  /** It cannot be exported, but can be sent to another tab. */
  readonly key: CryptoKey;
  readonly stretching: Stretching;

  static async create(
    platform: Workers,
    passphrase: string,
    stretching = newStretching(),
  ): Promise<KitSeal> {
    const coders = new CoderPool(1, platform.startWorker);
    try {
      return new KitSeal(await wrappingKeyOf(coders, passphrase, stretching), stretching);
    } finally {
      coders.close();
    }
  }

  static async open(
    platform: Workers,
    text: string,
    passphrase: string,
  ): Promise<{ kit: Uint8Array; seal: KitSeal }> {
    const parsed = v.safeParse(SealedKit, text);
    if (!parsed.success) {
      throw new StrewError(
        'damaged',
        'This device’s copy of the recovery kit is damaged. Open the vault from the kit’s file.',
      );
    }
    if (!('sealed' in parsed.output)) {
      throw newerFormat('This device’s copy of the recovery kit', parsed.output.version);
    }
    const opener = await KitSeal.create(platform, passphrase, parsed.output.stretching);
    const kit = await unseal(opener.key, PURPOSE, fromHex(parsed.output.sealed));
    if (!kit) throw new StrewError('passphrase', 'The passphrase is wrong.');
    return { kit, seal: opener };
  }

  constructor(key: CryptoKey, stretching: Stretching) {
    this.key = key;
    this.stretching = stretching;
  }

  async seal(kit: string): Promise<string> {
    const sealed = toHex(await seal(this.key, PURPOSE, utf8(kit)));
    return JSON.stringify({
      format: FORMAT,
      version: VERSION,
      stretching: this.stretching,
      sealed,
    });
  }
}
