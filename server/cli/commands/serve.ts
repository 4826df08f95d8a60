import { dirname } from 'node:path';
import type { Command } from 'commander';
import { type Platform, quote, RateLimit, StrewError } from '../../../web/engine/index.ts';
import { type Channels, checkChannels, deliver } from '../../host/maintenance/channels.ts';
import type { Host } from '../../host/serve.ts';
import { connect } from '../../platform/local-providers.ts';
import { packageFile } from '../../platform/package-files.ts';
import { nonEmpty, numberFrom, tlsFilesOf, wholeNumber } from '../arguments.ts';
import { untilAborted } from '../interruption.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { note, printResult } from '../output.ts';
import { passphraseFromEnvironment } from '../passphrase.ts';
import { HOST_DATA, hostKitPath, loadProvidersFile } from '../providers-file.ts';
import { platformFor, type VaultOptions } from '../vault-access.ts';

const DAY_SECONDS = 24 * 60 * 60;
/** For maintenance, in bytes a second. */
const USUAL_RATE = 2e6;

interface ServeOptions extends VaultOptions {
  data: string;
  port: number;
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  proxy?: string;
  links: boolean;
  maintenance: boolean;
  /** In seconds. */
  interval: number;
  passphraseFile?: string;
  webhook?: string;
  alertCommand?: string;
  testAlert?: boolean;
}

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('serve the web app for a vault, and look after the vault')
    .description(
      'Serves the web app, and lends it the providers that a page cannot reach. With no vault yet, ' +
        'the page sets one up, and its kit goes to --providers (default: DIR/kit.json). Checks ' +
        'samples daily and everything over a month, repairs, and collects garbage.',
    )
    .option('--data <DIR>', 'where it keeps its tokens and its schedule', nonEmpty, HOST_DATA)
    .option('--port <P>', 'the port; 0 picks a free one', wholeNumber, 7380)
    .option('--host <H>', 'the address; beyond loopback it needs TLS', nonEmpty, '127.0.0.1')
    .option('--tls-cert <FILE>', 'serve HTTPS with this PEM certificate chain', nonEmpty)
    .option('--tls-key <FILE>', 'its PEM private key', nonEmpty)
    .option('--proxy <URL>', 'the https:// address at which a reverse proxy serves it', nonEmpty)
    .option('--no-links', 'keep its tokens out of the output; the links are in DIR/links')
    .option('--no-maintenance', 'only serve: it then never holds the vault’s key')
    .option(
      '--interval <SECONDS>',
      'how often to look for lost packs and providers',
      numberFrom(1, DAY_SECONDS),
      3600,
    )
    .option('--passphrase-file <FILE>', 'for maintenance (default: $STREW_PASSPHRASE)', nonEmpty)
    .option('--webhook <URL>', 'post alerts here, as JSON (default: $STREW_WEBHOOK)', nonEmpty)
    .option('--alert-command <COMMAND>', 'run this with each alert as its input', nonEmpty)
    .option('--test-alert', 'send a test to the webhook and the command, and end')
    .addHelpText(
      'after',
      examples(
        'serve',
        'serve --providers kit.json --passphrase-file /etc/strew/passphrase',
        'serve --proxy https://drive.example.org --alert-command "mail -s Strew me@example.org"',
      ),
    )
    .action(running(serve));
}

async function serve(options: ServeOptions): Promise<void> {
  const { data, host, port, proxy, passphraseFile, signal } = options;
  const webhook = options.webhook ?? (process.env.STREW_WEBHOOK || undefined);
  const channels = { webhook, command: options.alertCommand };
  if (options.testAlert) return testAlert(channels, options);
  const kitPath = hostKitPath(options.providers, data);
  const platform = await platformFor(options);
  // Not at the top, so that the help loads no web server.
  const { startHost } = await import('../../host/serve.ts');
  const started = await startHost({
    data,
    host,
    port,
    proxy,
    tls: tlsFilesOf(options),
    kit: { path: kitPath, load: loadProvidersFile },
    appFolder: dirname(packageFile('#app')),
    connector: { connect },
    platform: options.limitRate ? platform : sparingTheLink(platform),
    intervalMs: options.maintenance ? options.interval * 1000 : undefined,
    passphraseFile,
    passphrase: passphraseFromEnvironment(),
    channels,
    log: note,
  });
  try {
    await announce(started, kitPath, options);
    started.startMaintenance();
    await untilAborted(signal);
  } finally {
    await started.close();
  }
}

function sparingTheLink(platform: Platform): Platform {
  const limited = new RateLimit({ up: USUAL_RATE, down: USUAL_RATE }).over(platform);
  return { ...platform, connect: (it) => (it.type === 'folder' ? platform : limited).connect(it) };
}

async function announce(host: Host, kitFile: string, options: ServeOptions): Promise<void> {
  const { address, setUpLink, publicLink, linksFile } = host;
  const purpose = host.hasKit ? 'your vault' : 'the set-up of a new vault';
  if (options.links) {
    const links = [setUpLink, publicLink].filter((link) => link !== undefined);
    note(`Strew is running. This link opens ${purpose}, so keep it as you keep the kit:`);
    const result = { url: links[0], publicUrl: publicLink, providersFile: kitFile };
    await printResult(options, result, links);
    if (links.length > 1) note('The second is for other devices, and cannot change the kit.');
  } else {
    note(`The link that opens ${purpose} is in ${quote(linksFile)}. Strew is listening at:`);
    await printResult(options, { url: address, linksFile, providersFile: kitFile }, [address]);
  }
  note(
    host.hasKit
      ? `Its recovery kit is ${quote(kitFile)}.`
      : `Its kit will be ${quote(kitFile)}. To serve a vault that you have, give --providers.`,
  );
  note('Press Ctrl-C to stop.');
}

async function testAlert(channels: Channels, options: ServeOptions): Promise<void> {
  checkChannels(channels);
  const given = Object.entries(channels).filter(([, target]) => target !== undefined);
  if (given.length === 0) {
    throw new StrewError('invalid', '--test-alert needs --webhook or --alert-command.');
  }
  const text = 'Strew: This is a test of its alerts.';
  const message = { event: 'test' as const, text, survives: null, alerts: [] };
  const failures = await Promise.all(
    given.map(([channel, target]) =>
      deliver(channel as keyof Channels, target, message, options.signal),
    ),
  );
  if (failures.some(Boolean)) throw new StrewError('failed', failures.filter(Boolean).join(' '));
  await printResult(options, { delivered: true }, ['The test was delivered.']);
}
