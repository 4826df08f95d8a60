import { StrewError } from '../errors.ts';
import type { Platform } from '../platform.ts';
import { PublicProvider } from '../providers/public.ts';
import { CoderPool } from '../transfer/coder-pool.ts';
import { abortScope } from '../util/abort.ts';
import { linkCoding } from './link-coding.ts';
import { linkContext } from './link-context.ts';
import { linkIdOf, manifestKeyOf } from './link-keys.ts';
import { damagedManifest, openManifest, stretchingIn } from './manifest.ts';
import type { OpenLinkOptions } from './open-link.ts';
import { fetchManifest, lookFor, termsOf, whyUnreadable } from './presence.ts';
import { SharedFiles } from './shared-files.ts';
import { parseLinkUrl } from './ticket.ts';

export async function open(
  platform: Pick<Platform, 'workerCount' | 'startWorker'>,
  url: string,
  options: OpenLinkOptions,
): Promise<SharedFiles> {
  const ticket = await parseLinkUrl(url);
  const { secret, k, addresses } = ticket;
  const id = await linkIdOf(secret);
  const { signal, abort } = abortScope(options.signal);
  const coders = new CoderPool(platform.workerCount, platform.startWorker);
  const close = (): void => {
    abort();
    coders.close();
  };
  try {
    const holders = addresses.map((address) => ({
      provider: new PublicProvider(address),
      label: new URL(address).host,
    }));
    const context = linkContext(id, holders, { coders, signal, report: options.onProblem });
    const seen = await lookFor(context.providerSet.providers, ticket, signal);
    const obstacle = whyUnreadable(seen, k);
    if (obstacle) throw obstacle;

    const stretching = stretchingIn(id, termsOf(seen));
    const lock = stretching && { stretching, password: await passwordFrom(options) };
    const key = await manifestKeyOf(coders, secret, lock, signal);
    const coding = linkCoding(k, addresses.length);
    const manifest = await openManifest(id, key, await fetchManifest(seen, signal), coding);
    if (manifest) return new SharedFiles({ ticket, manifest, context, seen, signal, close });
    if (lock) throw new StrewError('passphrase', 'The password is wrong.');
    throw damagedManifest('the link’s key does not open it');
  } catch (error) {
    close();
    throw error;
  }
}

async function passwordFrom({ password, askPassword }: OpenLinkOptions): Promise<string> {
  const given = password ?? (await askPassword?.());
  if (given === undefined) throw new StrewError('passphrase', 'This link needs its password.');
  return given;
}
