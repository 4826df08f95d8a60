import type { Catalog, FileEntry, FileVersion, WriteOptions } from '../catalog/index.ts';
import { Ancestry, changeAttributes, type EditParts } from '../files/index.ts';
import type { FileSource, Source } from '../transfer/index.ts';
import {
  Comparer,
  type ComparisonParts,
  type ComparisonSettings,
  type Held,
} from './comparison.ts';
import type { UploadEvent } from './progress.ts';

/** The first stage of an upload: deals with what the vault holds already, and gives the rest. */
export async function skipHeld(
  parts: ComparisonParts & EditParts,
  settings: ComparisonSettings & Pick<WriteOptions, 'retryPolicy'>,
  sources: readonly Source[],
  emit: (event: UploadEvent) => void,
): Promise<Source[]> {
  const { stamps, signal, retryPolicy } = settings;
  const beforeRelying = (): Promise<boolean> => commitSeen(parts.catalog, { signal, retryPolicy });
  const comparer = new Comparer(parts, { ...settings, beforeRelying });
  const rest: Source[] = [];
  const restated = new Map<FileEntry, FileSource>();
  /** Current versions that this device has been found to have, and so may replace. */
  const matched: FileVersion[] = [];
  const reliedOn = new Set<string>();
  const relyOn = ({ stripes }: Held): void => {
    for (const stripe of stripes.filter(({ id }) => !reliedOn.has(id))) {
      reliedOn.add(stripe.id);
      emit({ type: 'stripe-resumed', stripe, bytes: 0, packs: comparer.soundPacks.get(stripe.id) });
    }
  };
  for await (const it of comparer.compare(sources)) {
    await parts.catalog.breathe();
    if (it.state === 'refused') {
      emit({ type: 'source-refused', source: it.source, cause: it.cause });
      continue;
    }
    const { source } = it;
    if (!('held' in it) || !it.held) {
      if (it.state !== 'unchanged') rest.push(source);
      if (it.state === 'changed' && source.type === 'file')
        emit({ type: 'file-differs', file: source });
      continue;
    }
    relyOn(it.held);
    const { file, version, isKnown } = it.held;
    if (it.state === 'attributes') {
      restated.set(file, it.source);
      continue;
    }
    if (!isKnown) stamps.addFile(it.source, version);
    if (!isKnown && it.state === 'unchanged') matched.push(version);
    emit({ type: 'file-held', file: it.source, state: it.state });
  }
  const changed = restated.size > 0 ? await changeAttributes(parts, restated, signal) : undefined;
  for (const [file, source] of restated) {
    const version = changed?.get(file);
    if (version) {
      stamps.addFile(source, version);
      matched.push(version);
      emit({ type: 'file-held', file: source, state: 'attributes' });
    } else {
      rest.push(source);
      emit({ type: 'file-differs', file: source });
    }
  }
  await new Ancestry(parts).allowReplacing(matched);
  return rest;
}

/**
 * A writer that died may have left its record at too few providers, and unseen by a collector. This
 * finishes its commit and its reread. False if there was no need.
 */
async function commitSeen(catalog: Catalog, options: WriteOptions): Promise<boolean> {
  const { view, copies, providerSet } = catalog;
  const isCommitted = (hash: string): boolean =>
    copies.holdingOf(hash).holders >= providerSet.quorum;
  if ([...view.records.keys()].every(isCommitted)) return false;
  await catalog.spread(options);
  await catalog.reread(options);
  return true;
}
