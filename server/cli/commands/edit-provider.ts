import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import {
  describeProvider,
  editKit,
  entryCalled,
  PROVIDER_TYPES,
  quote,
  StrewError,
  withFields,
} from '../../../web/engine/index.ts';
import { withFoldersFrom } from '../../platform/local-providers.ts';
import { nonEmpty } from '../arguments.ts';
import { describeKitFile } from '../kit-file.ts';
import { withRenewedKit } from '../kit-renewal.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, warn } from '../output.ts';
import { askPassphrase, passphraseFromEnvironment, prompt } from '../passphrase.ts';
import { KIT_HELP, spelledAsListed } from '../provider-change.ts';
import { loadProvidersFile, providersPath } from '../providers-file.ts';
import { platformFor, type VaultOptions } from '../vault-access.ts';

const SECRETS: readonly string[] = PROVIDER_TYPES.flatMap(({ secrets }) => secrets);

export function define(command: Command): void {
  withVaultOptions(command)
    .summary('change a provider’s name, address or credentials')
    .description(
      'Tests that the new settings lead to the same provider, and writes a new recovery kit. It ' +
        'moves no data, and works while the vault does not open.',
    )
    .argument('<PROVIDER>', 'its name or address in the providers file', nonEmpty)
    .argument(
      '<FIELD...>',
      'FIELD=VALUE; FIELD= to remove it; or FIELD alone, to read it from a prompt or from a line of standard input',
    )
    .requiredOption('--kit <FILE>', KIT_HELP, nonEmpty)
    .addHelpText(
      'after',
      examples(
        'edit-provider Attic url=https://attic.example.org token --kit kit.json',
        'edit-provider /mnt/old path=/mnt/new name=USB --kit kit.json',
      ),
    )
    .action(running(edit));
}

async function edit(
  typed: string,
  fields: string[],
  options: VaultOptions & { kit: string },
): Promise<void> {
  const { signal, kit: path } = options;
  const before = await loadProvidersFile(options.providers);
  const provider = await spelledAsListed(typed, options);
  const changed = withFields(
    entryCalled(before.providers, provider),
    await valuesOf(fields, signal),
  );
  const [config = changed] = withFoldersFrom('.', { providers: [changed] }).providers;
  const renewal = { path, inUse: providersPath(options.providers), before, add: config };
  const { warnings } = await withRenewedKit(renewal, async (keepKit) => {
    const report = await editKit(
      await platformFor(options),
      before,
      { provider, config },
      {
        signal,
        passphrase: passphraseFromEnvironment(),
        askPassphrase: () => askPassphrase(signal),
      },
    );
    await keepKit(report.kit);
    return report;
  });
  for (const warning of warnings) warn(warning);
  const label = describeProvider(config);
  await printResult(options, { label, kitFile: path, warnings }, [
    `Saved ${label}.`,
    describeKitFile(path),
    'Use it as the providers file from now on, on every device, and discard the old kit.',
  ]);
}

async function valuesOf(fields: string[], signal: AbortSignal): Promise<Record<string, string>> {
  const values = new Map<string, string>();
  const asked = fields.filter((field) => !field.includes('='));
  for (const field of fields.filter((it) => it.includes('='))) {
    const name = field.slice(0, field.indexOf('='));
    const value = field.slice(name.length + 1);
    if (value !== '' && SECRETS.includes(name)) {
      throw new StrewError(
        'invalid',
        `A command’s arguments show to other users and stay in the shell’s history. Give ${quote(name)} ` +
          'without a value, and then type it or pipe it in.',
      );
    }
    values.set(name, value);
  }
  const lines = process.stdin.isTTY ? undefined : await readLines(asked.length, signal);
  for (const name of asked) {
    const value = lines ? lines.shift() : await prompt(`${name}:`, signal);
    if (!value) throw new StrewError('invalid', `Standard input has no line for ${quote(name)}.`);
    values.set(name, value);
  }
  return Object.fromEntries(values);
}

async function readLines(count: number, signal: AbortSignal): Promise<string[]> {
  const lines: string[] = [];
  if (count === 0) return lines;
  for await (const line of createInterface({ input: process.stdin, signal })) {
    if (lines.push(line) === count) break;
  }
  process.stdin.destroy();
  signal.throwIfAborted();
  return lines;
}
