import { createReadStream } from 'node:fs';
import { text } from 'node:stream/consumers';
import {
  describeChunking,
  formatLayout,
  MAX_ZONE_FILE_BYTES,
  StrewError,
  type Vault,
  type ZoneImportOptions,
  type ZoneInfo,
  type ZoneRequest,
} from '../../../web/engine/index.ts';
import { quote } from '../../../web/engine/util/text.ts';
import { askedChunking, type ChunkingOptions } from '../chunking-choice.ts';
import { formatLosses } from '../coding-text.ts';
import { failingAs } from '../failures.ts';
import { writeSecretFile } from '../kit-file.ts';
import { printResult, writeOutput } from '../output.ts';
import { printableJson } from '../terminal-text.ts';
import { type VaultOptions, warnOfAbsentProviders, withVault } from '../vault-access.ts';

const ORIGINS = {
  default: 'the vault’s own',
  created: 'started in this vault',
  imported: 'imported',
} satisfies Record<ZoneInfo['origin'], string>;

export function showZone(options: VaultOptions): Promise<void> {
  return printZoneAfter(options, (vault) => vault.zones.current());
}

export function exportZone(file: string | undefined, options: VaultOptions): Promise<void> {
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

export async function importZone(
  file: string,
  options: VaultOptions & ZoneImportOptions,
): Promise<void> {
  // One byte more than a zone may have, so that a huge file is refused and never loaded.
  const reading = text(createReadStream(file, { end: MAX_ZONE_FILE_BYTES }));
  const content = await reading.catch(failingAs(`Cannot read ${quote(file)}`));
  await printZoneAfter(options, (vault) => vault.zones.import(content, { map: options.map }));
}

export function newZone(options: VaultOptions & ZoneRequest & ChunkingOptions): Promise<void> {
  const { k, r } = options;
  return printZoneAfter(options, async (vault) =>
    vault.zones.create({ k, r, chunking: await askedChunking(vault, options) }),
  );
}

export function setZone(options: VaultOptions & ChunkingOptions): Promise<void> {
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
