import { openSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { StrewError } from '../../web/engine/index.ts';
import { Interrupted } from './interruption.ts';

export function passphraseFromEnvironment(): string | undefined {
  return process.env.STREW_PASSPHRASE || undefined;
}

export async function askPassphrase(signal: AbortSignal): Promise<string> {
  const keyboard = openKeyboardBesidePipe();
  if (keyboard) return prompt('Passphrase:', signal, keyboard).finally(() => keyboard.destroy());
  requireTerminal('This vault needs its passphrase. Set STREW_PASSPHRASE, or run in a terminal.');
  return prompt('Passphrase:', signal);
}

export async function chooseNewPassphrase(
  signal: AbortSignal,
  variable = 'STREW_PASSPHRASE',
): Promise<string> {
  const given = process.env[variable];
  if (given) return given;
  requireTerminal(
    `The vault needs a new passphrase. Set ${variable}, run in a terminal, or use --keyless.`,
  );
  return promptTwice('passphrase', signal);
}

export async function askLinkPassword(signal: AbortSignal): Promise<string> {
  const given = process.env.STREW_LINK_PASSWORD;
  if (given) return given;
  requireTerminal('This link needs its password. Set STREW_LINK_PASSWORD, or run in a terminal.');
  return prompt('Password:', signal);
}

export async function chooseLinkPassword(
  signal: AbortSignal,
  isWanted: boolean,
): Promise<string | undefined> {
  const given = process.env.STREW_LINK_PASSWORD || undefined;
  if (given || !isWanted) return given;
  requireTerminal('The link needs a password. Set STREW_LINK_PASSWORD, or run in a terminal.');
  return promptTwice('password', signal);
}

async function promptTwice(what: string, signal: AbortSignal): Promise<string> {
  const secret = await prompt(`New ${what}:`, signal);
  if ((await prompt('The same again:', signal)).normalize() === secret.normalize()) return secret;
  throw new StrewError('passphrase', `The two ${what}s differ. Nothing was changed.`);
}

function requireTerminal(otherwise: string): void {
  if (!process.stdin.isTTY) throw new StrewError('passphrase', otherwise);
}

/** The terminal of a command whose standard input is its data, as in "tar c . | strew put - x". */
function openKeyboardBesidePipe(): ReadStream | undefined {
  if (process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  try {
    return new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return undefined;
  }
}

export async function prompt(
  message: string,
  signal: AbortSignal,
  input?: ReadStream,
): Promise<string> {
  const { default: password } = await import('@inquirer/password');
  const validate = (text: string): true | string => text !== '' || 'It must not be empty.';
  try {
    return await password({ message, validate }, { input, output: process.stderr, signal });
  } catch (error) {
    // The prompt reads Ctrl-C as a key, so no signal arrives.
    const wasCancelled = error instanceof Error && error.name === 'ExitPromptError';
    throw wasCancelled ? new Interrupted('SIGINT') : error;
  }
}
