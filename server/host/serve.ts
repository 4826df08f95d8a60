import { join, resolve } from 'node:path';
import type { Server as TlsServer } from 'node:tls';
import { StrewError } from '../../web/engine/errors.ts';
import type { Platform } from '../../web/engine/platform.ts';
import { type Connector, isLoopback } from '../../web/engine/providers/index.ts';
import { keepSecret } from '../node/access/bearer.ts';
import { checkPort, listen } from '../node/http/listen.ts';
import { NodeLog } from '../node/http/log.ts';
import { followRenewals, loadTls, type TlsFiles } from '../node/http/tls.ts';
import { inDataFolder } from '../node/storage/data-folder.ts';
import { tryClaim } from '../node/util/claim.ts';
import { createPrivateFolder, replaceFile } from '../node/util/files.ts';
import { admitOwnPages, checkExposure, parseProxy, publicAddress } from './admission.ts';
import { buildAppServer } from './app-server.ts';
import { hostApi } from './host-api.ts';
import { HostKit, type KitPlace } from './host-kit.ts';
import { type Channels, checkChannels } from './maintenance/channels.ts';
import { Maintainer } from './maintenance/maintainer.ts';
import { PassphraseStore } from './maintenance/passphrase-store.ts';
import { openVaultFor } from './maintenance/round.ts';

export interface HostOptions {
  /** For its tokens and its schedule. */
  data: string;
  kit: KitPlace;
  host: string;
  port: number;
  tls?: TlsFiles | undefined;
  /** The address at which a reverse proxy serves it. */
  proxy?: string | undefined;
  appFolder: string;
  /** For the bridge. */
  connector: Connector;
  /** For maintenance, with its bandwidth limit. */
  platform: Platform;
  /** Between looks at the vault. Undefined switches maintenance off. */
  intervalMs: number | undefined;
  passphraseFile?: string | undefined;
  /** From the environment. */
  passphrase?: string | undefined;
  channels: Channels;
  log(line: string): void;
}

export interface Host {
  /** Where it listens, without a token. */
  address: string;
  /** With both tokens. Undefined if it does not listen on loopback. */
  setUpLink: string | undefined;
  /** For other devices, without the set-up token. Undefined if they cannot reach it. */
  publicLink: string | undefined;
  /** Holds both links. */
  linksFile: string;
  hasKit: boolean;
  /** Call it once the links have been shown, so that they come first. */
  startMaintenance(): void;
  close(): Promise<void>;
}

/** The app for a real vault, its bridge and its maintenance. A failure leaves nothing running. */
export async function startHost(options: HostOptions): Promise<Host> {
  const { host, port, connector, intervalMs, channels, log } = options;
  const data = resolve(options.data);
  checkPort(port);
  checkChannels(channels);
  const tls = options.tls && (await loadTls(options.tls));
  const proxy = options.proxy === undefined ? undefined : parseProxy(options.proxy);
  const exposure = { host, tls, proxy };
  checkExposure(exposure);
  const kit = new HostKit(options.kit, data);
  await kit.read();
  const passphrases = new PassphraseStore(data, options.passphraseFile, options.passphrase);
  await passphrases.read();
  const app = buildAppServer(options.appFolder, tls);
  const release = await inDataFolder(data, () => claimFolder(data, port));
  const open = openVaultFor(options.platform, kit);
  const maintainer = new Maintainer({ data, open, passphrases, intervalMs, channels, log });
  let stopRenewing = (): void => {};
  const close = async (): Promise<void> => {
    stopRenewing();
    await Promise.all([app.close(), maintainer.stop()]);
    await release();
  };

  const start = async (): Promise<Host> => {
    const tokens = {
      page: await keepSecret(join(data, 'token')),
      setUp: await keepSecret(join(data, 'set-up-token')),
      metrics: await keepSecret(join(data, 'metrics-token')),
    };
    admitOwnPages(app, exposure);
    let elsewhere: string | undefined;
    app.register(hostApi, { tokens, kit, connector, maintainer, publicAddress: () => elsewhere });
    const address = await listen(app, host, port);
    if (options.tls && tls) {
      const server = app.server as unknown as TlsServer;
      stopRenewing = followRenewals(server, options.tls, tls, new NodeLog('problems'));
    }
    const access = `#host=${encodeURIComponent(tokens.page)}`;
    const setUpLink = isLoopback(address)
      ? `${address}/${access}&set-up=${encodeURIComponent(tokens.setUp)}`
      : undefined;
    elsewhere = publicAddress(exposure, address);
    const publicLink = elsewhere && elsewhere + access;
    if (!setUpLink && !kit.current) {
      throw new StrewError(
        'invalid',
        `There is no vault yet, and only a page on loopback may set one up. Leave out --host for now.`,
      );
    }
    const linksFile = join(data, 'links');
    const lines = [setUpLink, publicLink].map((link) => (link ? `${link}\n` : ''));
    await replaceFile(linksFile, lines.join(''), 0o600);
    const hasKit = kit.current !== undefined;
    const startMaintenance = (): void => maintainer.start();
    return { address, setUpLink, publicLink, linksFile, hasKit, startMaintenance, close };
  };

  try {
    return await inDataFolder(data, start);
  } catch (error) {
    await close();
    throw error;
  }
}

async function claimFolder(data: string, port: number): Promise<() => Promise<void>> {
  await createPrivateFolder(data);
  const claim = await tryClaim(data, port);
  if ('release' in claim) return claim.release;
  throw new StrewError(
    'invalid',
    `Strew is already running with ${data} (process ${claim.pid}). Stop it first, or choose ` +
      `another --data and --port. If that process is not Strew, delete ${claim.claimsFolder}.`,
  );
}
