import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { toString as drawQrCode } from 'qrcode';
import {
  cleanAppAddress,
  MAX_QR_LENGTH,
  offerPairing,
  PAIRING_MINUTES,
  type Pairing,
  pairingWarnings,
  parseProvidersFile,
  StrewError,
} from '../../../web/engine/index.ts';
import { nonEmpty } from '../arguments.ts';
import { Interrupted } from '../interruption.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn, writeOutput } from '../output.ts';
import { HOST_DATA } from '../providers-file.ts';
import { findHost } from '../running-host.ts';
import { platformFor, type VaultOptions, withVault } from '../vault-access.ts';

// The terminal's second screen leaves nothing in its scrollback.
const [ENTER_SCREEN, CLEAR_SCREEN, LEAVE_SCREEN] = ['\x1b[?1049h', '\x1b[2J\x1b[H', '\x1b[?1049l'];

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('open the vault on a phone, or in another browser')
    .description(
      `Shows a link that lasts ${PAIRING_MINUTES} minutes, as a QR code, and then the code to type ` +
        'there. Together they are as good as the recovery kit, so never send both the same way.',
    )
    .option(
      '--app <URL>',
      'where the other device finds the web app (default: $STREW_APP, the running "strew serve", or "app" in the providers file)',
      nonEmpty,
    )
    .option(
      '--data <DIR>',
      'that of "strew serve", which then lends its providers',
      nonEmpty,
      HOST_DATA,
    )
    .addHelpText('after', examples('pair --app https://drive.example.org'))
    .action(running(pair));
}

function pair(options: VaultOptions & { app?: string; data: string }): Promise<void> {
  return withVault(options, async (vault) => {
    const kit = parseProvidersFile(vault.recoveryKit());
    const host = await findHost(options.data, vault);
    const known = options.app || process.env.STREW_APP || host?.addresses.at(-1) || kit.app;
    if (!known) throw new StrewError('invalid', 'Say where your web app is, with --app.');
    const app = cleanAppAddress(known);
    const paired = { kit, hostToken: host?.addresses.includes(app) ? host.token : undefined };
    const warnings = pairingWarnings(app, paired, vault.k);
    for (const warning of warnings) warn(warning);
    const pairing = await offerPairing(await platformFor(options), paired, app);
    if (process.stdin.isTTY && process.stdout.isTTY && !options.json) {
      return showInTurn(pairing, warnings, options.signal);
    }
    const { url, code, expires } = pairing;
    await printResult(options, { url, code, expires: new Date(expires).toISOString() }, [
      url,
      code,
    ]);
  });
}

/** Never both at once, so that one photograph is not enough. */
async function showInTurn(
  { url, code }: Pairing,
  warnings: string[],
  signal: AbortSignal,
): Promise<void> {
  const picture =
    url.length > MAX_QR_LENGTH
      ? ''
      : await drawQrCode(url, { type: 'terminal', small: true, errorCorrectionLevel: 'L' });
  const height = picture.split('\n').length + 1;
  const fits =
    picture !== '' && height <= process.stdout.rows && 2 * height <= process.stdout.columns;
  const instead =
    picture && `For a QR code, run this in a terminal of ${2 * height} by ${height}.\n`;
  const keyboard = createInterface({ input: process.stdin, output: process.stdout });
  const stopping = new AbortController();
  // The prompt reads Ctrl-C and Ctrl-D as keys, so no signal arrives.
  keyboard.on('close', () => stopping.abort(new Interrupted('SIGINT')));
  const either = AbortSignal.any([signal, stopping.signal]);
  try {
    await writeOutput(ENTER_SCREEN + CLEAR_SCREEN);
    for (const warning of warnings) warn(warning);
    await writeOutput(fits ? picture : `${url}\n\n${instead}`);
    await keyboard.question('Open this on the other device, then press Enter. ', {
      signal: either,
    });
    await writeOutput(`${CLEAR_SCREEN}${code}\n\n`);
    await keyboard.question('Type this code there, then press Enter. ', { signal: either });
  } catch (error) {
    throw either.aborted ? either.reason : error;
  } finally {
    keyboard.close();
    await writeOutput(CLEAR_SCREEN + LEAVE_SCREEN);
  }
}
