import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import { type Command, InvalidArgumentError } from 'commander';
import {
  describeChunking,
  formatLayout,
  MAX_ZONE_FILE_BYTES,
  quote,
  StrewError,
  type Vault,
  type ZoneImportOptions,
  type ZoneInfo,
  type ZoneRequest,
} from '../../../web/engine/index.ts';
import { nonEmpty, wholeNumber } from '../arguments.ts';
import { askedChunking, type ChunkingOptions, withChunkingOptions } from '../chunking-options.ts';
import { formatLosses } from '../coding-text.ts';
import { failingAs } from '../failures.ts';
import { writeSecretFile } from '../kit-file.ts';
import { examples, running, withVaultOptions } from '../options.ts';
import { printResult, writeOutput } from '../output.ts';
import { printableJson } from '../terminal-text.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

const ORIGINS = {
  default: 'the vault’s own',
  created: 'started in this vault',
  imported: 'imported',
} satisfies Record<ZoneInfo['origin'], string>;

export function define(zone: Command): void {
  zone
    .summary('show, share or change the zone that files deduplicate in')
    .description(
      'A zone is a secret, k, r and an ordered list of providers. Files that vaults of one zone ' +
        'store with caont-rs or lamassu take their space once.',
    )
    .addHelpText('after', examples('zone show', 'zone export team.json', 'zone import team.json'));

  withVaultOptions(zone.command('show', { isDefault: true }))
    .description('Shows the zone that new files go to.')
    .action(running(showZone));

  withVaultOptions(zone.command('export'))
    .description(
      'Saves the zone for others to import. The file holds its secret, and no credential.',
    )
    .argument('[FILE]', 'a new file (default: standard output)', nonEmpty)
    .action(running(exportZone));

  withVaultOptions(zone.command('import'))
    .description('Joins a zone. The vault must have its providers. Stored files stay as they are.')
    .argument('<FILE>', 'an exported zone', nonEmpty)
    .option(
      '--map <THEIRS=MINE>',
      'this vault’s address or name for one of the zone’s providers (repeatable)',
      addMapping,
    )
    .addHelpText('after', examples('zone import team.json --map /mnt/a/ann=/mnt/a/bob'))
    .action(running(importZone));

  withChunkingOptions(withVaultOptions(zone.command('new')))
    .description('Starts a zone with a new secret. Nothing deduplicates against the old one.')
    .option('--k <K>', 'data pieces (default: the vault’s)', wholeNumber)
    .option('--r <R>', 'providers that may be lost (default: the vault’s)', wholeNumber)
    .action(running(newZone));

  withChunkingOptions(withVaultOptions(zone.command('set')))
    .description(
      'Sets how new files are cut. Files that are cut differently share next to nothing.',
    )
    .addHelpText('after', examples('zone set --chunk-size 8KiB'))
    .action(running(setZone));
}

function showZone(options: VaultOptions): Promise<void> {
  return printZoneAfter(options, (vault) => vault.zones.current());
}

function exportZone(file: string | undefined, options: VaultOptions): Promise<void> {
  return withVault(options, async (vault) => {
    if (file === undefined || file === '-') {
      await writeOutput(`${printableJson(JSON.parse(await vault.zones.export()))}\n`);
    } else {
      await writeSecretFile(file, 'the zone', () => vault.zones.export());
      const { id } = await vault.zones.current();
      await printResult(options, { id, zoneFile: file }, [
        `Wrote zone ${id} to ${quote(file)}. Give it only to people you trust: with one ` +
          'provider’s data, it lets them test whether you hold a file that they can guess.',
      ]);
    }
    await vault.settled();
  });
}

async function importZone(file: string, options: VaultOptions & ZoneImportOptions): Promise<void> {
  // One byte more than a zone may have, so that a huge file is refused and never loaded.
  const reading = text(createReadStream(file, { end: MAX_ZONE_FILE_BYTES }));
  const content = await reading.catch(failingAs(`Cannot read ${quote(file)}`));
  await printZoneAfter(options, (vault) => vault.zones.import(content, { map: options.map }));
}

function newZone(options: VaultOptions & ZoneRequest & ChunkingOptions): Promise<void> {
  const { k, r } = options;
  return printZoneAfter(options, async (vault) =>
    vault.zones.create({ k, r, chunking: await askedChunking(vault, options) }),
  );
}

function setZone(options: VaultOptions & ChunkingOptions): Promise<void> {
  return printZoneAfter(options, async (vault) => {
    const chunking = await askedChunking(vault, options);
    if (chunking) return vault.zones.setChunking(chunking);
    throw new StrewError('invalid', 'Give --chunk-size, --fixed-chunks or --no-fixed-chunks.');
  });
}

function printZoneAfter(
  options: VaultOptions,
  task: (vault: Vault) => Promise<ZoneInfo>,
): Promise<void> {
  return withVault(options, async (vault) => {
    const zone = await task(vault);
    await vault.settled();
    warnOfAbsentProviders(vault);
    await printResult(options, toJson(zone), [
      `New caont-rs and lamassu files go to zone ${zone.id} (${ORIGINS[zone.origin]}).`,
      `  Layout:   ${formatLayout({ ...zone, z: 0 })}, which survives ${formatLosses(zone.r)}`,
      `  Chunks:   ${describeChunking(zone.chunking)}`,
      ...zone.providers.map(
        ({ address, label }, i) =>
          `  ${`Piece ${i}:`.padEnd(9)} ${label ?? `${address}, which is not in the providers file`}`,
      ),
    ]);
  });
}

function toJson({ id, origin, k, r, chunking, providers }: ZoneInfo): object {
  return {
    id,
    origin,
    k,
    r,
    chunkSize: chunking.averageBytes,
    fixedChunks: chunking.fixed,
    providers: providers.map(({ label, address }) => ({ label, address })),
  };
}

function addMapping(text: string, map: Record<string, string> = {}): Record<string, string> {
  const [, theirs, mine] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (theirs && mine) return { ...map, [theirs]: mine };
  throw new InvalidArgumentError('It must be an address in the file, "=", and one of this vault.');
}
