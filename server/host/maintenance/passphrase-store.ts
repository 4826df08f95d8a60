import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { StrewError } from '../../../web/engine/errors.ts';
import { quote } from '../../../web/engine/util/index.ts';
import type { HostStatus } from '../../../web/host-protocol.ts';
import { errnoOf, readTextIfPresent, replaceFile } from '../../node/util/files.ts';

/** The passphrase for unattended work, and where it came from. Files are read anew each time. */
export class PassphraseStore {
  /** Where a passphrase from the page is kept, if its user asks for that. */
  readonly ownFile: string;
  /** As of the last `read`. */
  source: HostStatus['passphrase'];
  readonly #file: string | undefined;
  readonly #fromEnvironment: string | undefined;
  #given: { text: string; isKept: boolean } | undefined;

  constructor(data: string, file: string | undefined, fromEnvironment: string | undefined) {
    this.ownFile = join(data, 'passphrase');
    this.#file = file;
    this.#fromEnvironment = fromEnvironment;
  }

  async read(): Promise<string | undefined> {
    const [text, place, mayForget] = await this.#find();
    this.source = text === undefined ? undefined : { place, mayForget };
    return text;
  }

  async set(text: string, isKept: boolean): Promise<void> {
    if (isKept) await replaceFile(this.ownFile, `${text}\n`, 0o600);
    else await rm(this.ownFile, { force: true });
    this.#given = { text, isKept };
    await this.read();
  }

  async forget(): Promise<void> {
    this.#given = undefined;
    await rm(this.ownFile, { force: true });
    await this.read();
  }

  async #find(): Promise<[text: string | undefined, place: string, mayForget: boolean]> {
    const inOwnFile = `the file ${this.ownFile}`;
    const given = this.#given;
    if (given) return [given.text, given.isKept ? inOwnFile : 'memory, until it stops', true];
    if (this.#file !== undefined) {
      return [await readNamedFile(this.#file), `the file ${this.#file}`, false];
    }
    if (this.#fromEnvironment !== undefined) {
      return [this.#fromEnvironment, 'the variable STREW_PASSPHRASE', false];
    }
    const kept = await readTextIfPresent(this.ownFile);
    return [kept && withoutLineEnd(kept), inOwnFile, true];
  }
}

async function readNamedFile(path: string): Promise<string> {
  const text = await readFile(path, 'utf8').catch((cause) => {
    const message = `Cannot read the passphrase file ${quote(path)} (${errnoOf(cause)}).`;
    throw new StrewError('invalid', message, { cause });
  });
  if (withoutLineEnd(text) !== '') return withoutLineEnd(text);
  throw new StrewError('invalid', `The passphrase file ${quote(path)} is empty.`);
}

function withoutLineEnd(text: string): string {
  return text.replace(/\r?\n$/, '');
}
