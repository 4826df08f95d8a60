import { StrewError } from './errors.ts';
import { type EditReport, editLockedProvider, type ProviderEdit } from './membership/index.ts';
import { type OpenOptions, openVault } from './open.ts';
import type { Platform } from './platform.ts';
import { type ProviderConfig, type ProvidersFile, parseProvider } from './providers/index.ts';
import { quote } from './util/index.ts';

/** Edits one provider of a kit. The vault need not open, but its key gives the surer test. */
export async function editKit(
  platform: Platform,
  file: ProvidersFile,
  edit: ProviderEdit,
  options: OpenOptions = {},
): Promise<EditReport> {
  const vault = await openVault(platform, file, options).catch((error) => {
    const isOutOfReach =
      error instanceof StrewError && ['too-few-providers', 'not-found'].includes(error.code);
    if (!isOutOfReach) throw error;
  });
  if (!vault) return editLockedProvider(platform, file, edit, options.signal);
  try {
    return await vault.editProvider(edit, { signal: options.signal });
  } finally {
    await vault.close();
  }
}

/** The entry with some fields changed. An empty text removes one, and another type starts afresh. */
export function withFields(
  config: ProviderConfig,
  changes: Readonly<Record<string, string | undefined>>,
): ProviderConfig {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const kept = (changes.type ?? config.type) === config.type ? config : { name: config.name };
  const fields = Object.entries({ ...kept, ...Object.fromEntries(given) });
  const typed = Object.fromEntries(fields.filter(([, it]) => it !== '' && it !== undefined));
  const parsed = parseProvider(typed as Record<string, string>);
  const problems =
    'problems' in parsed
      ? Object.entries(parsed.problems).map(([field, problem]) => `${quote(field)} ${problem}`)
      : Object.keys(typed)
          .filter((field) => !Object.hasOwn(parsed.config, field))
          .map((field) => `it has no field ${quote(field)}`);
  if ('config' in parsed && problems.length === 0) return parsed.config;
  throw new StrewError('invalid', `The provider cannot be changed: ${problems.join('; ')}.`);
}
