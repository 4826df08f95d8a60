import type { Command } from 'commander';
import { formatBytes, messageOf, sum } from '../../../web/engine/index.ts';
import {
  type MaintenanceRequestOptions,
  runMaintenance,
} from '../../node/dedup/maintenance-requests.ts';
import type { DedupUsage } from '../../node/dedup/usage.ts';
import { measureSpace, type NodeSpace } from '../../node/space.ts';
import { adminCommand, type NodeFolderOptions, withNodeFolder } from '../node-folder.ts';
import { running } from '../options.ts';
import { note, printResult, warn } from '../output.ts';
import { alignColumns } from '../terminal-text.ts';

export function addSpaceCommands(provider: Command): void {
  adminCommand(provider, 'usage', 'show logical and physical bytes, by tenant and in all').action(
    running(usage),
  );
  adminCommand(provider, 'reclaim', 'free all space that deleted packs still take').action(
    running(reclaim),
  );
  adminCommand(provider, 'reindex', 'rebuild the index of deduplicated spans').action(
    running(reindex),
  );
}

async function usage(options: NodeFolderOptions): Promise<void> {
  const { data, signal } = options;
  const space = await withNodeFolder(data, 'read', () => measureSpace(data, signal));
  // This part needs the index, which a read-only copy cannot open.
  const shared = await withNodeFolder(data, 'change', () =>
    runMaintenance(data, 'shares', { signal }),
  ).catch((error) => {
    signal.throwIfAborted();
    warn(`Physical bytes by tenant are not known. ${messageOf(error)}`);
    return undefined;
  });
  const report = reportOf(space, shared);
  const shown = (bytes: number | null) => (bytes === null ? '?' : formatBytes(bytes));
  const rows = [...report.tenants, { ...report, name: 'in all', unsharedBytes: undefined }].map(
    (it) => [
      it.name,
      String(it.objects),
      shown(it.logicalBytes),
      shown(it.physicalBytes),
      it.physicalBytes ? `${(it.logicalBytes / it.physicalBytes).toFixed(2)}×` : '-',
      it.unsharedBytes === undefined ? '' : shown(it.unsharedBytes),
    ],
  );
  const heading = ['TENANT', 'OBJECTS', 'LOGICAL', 'PHYSICAL', 'RATIO', 'UNSHARED'];
  await printResult(options, report, [
    ...alignColumns([heading, ...rows], [1, 2, 3, 4]).map((line) => line.trimEnd()),
    `The index takes ${shown(report.indexBytes)} more.`,
    ...(report.reclaimableBytes
      ? [`"strew provider reclaim" would free ${shown(report.reclaimableBytes)}.`]
      : []),
  ]);
}

async function reclaim(options: NodeFolderOptions): Promise<void> {
  const { data } = options;
  const { freedBytes } = await withNodeFolder(data, 'change', () =>
    runMaintenance(data, 'reclaim', requestOptions(options)),
  );
  await printResult(options, { freedBytes }, [`Freed ${formatBytes(freedBytes)}.`]);
}

async function reindex(options: NodeFolderOptions): Promise<void> {
  const { data } = options;
  const { tenants, unreferencedBytes } = await withNodeFolder(data, 'change', () =>
    runMaintenance(data, 'reindex', requestOptions(options)),
  );
  const indexedBytes = unreferencedBytes + sum(tenants.map((it) => it.apportionedBytes));
  await printResult(options, { indexedBytes }, [
    `Rebuilt the index, for ${formatBytes(indexedBytes)} of deduplicated data.`,
  ]);
}

function requestOptions({ signal }: NodeFolderOptions): MaintenanceRequestOptions {
  return { signal, onAsking: ({ pid }) => note(`Waiting for the running node (process ${pid})…`) };
}

function reportOf(space: NodeSpace, shared: DedupUsage | undefined) {
  const tenants = space.tenants.map(({ name, objects, receivedBytes, ownBytes }) => {
    const its = shared?.tenants.find(({ tenant }) => tenant === name);
    return {
      name,
      objects,
      logicalBytes: receivedBytes,
      physicalBytes: shared ? ownBytes + (its?.apportionedBytes ?? 0) : null,
      unsharedBytes: shared ? ownBytes + (its?.soleBytes ?? 0) : null,
    };
  });
  return {
    objects: space.objects,
    logicalBytes: space.receivedBytes,
    physicalBytes: space.physicalBytes,
    indexBytes: space.indexBytes,
    reclaimableBytes: shared?.unreferencedBytes ?? null,
    tenants,
  };
}
