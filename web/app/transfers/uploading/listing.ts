import { splitPath } from '../../../engine/index.ts';
import { modifiedOf } from '../../../platform/file-source.ts';
import type { Finding } from '../../../platform/picked-files.ts';
import { type Item, type UploadRecord, unreadItem } from './record.ts';

/**
 * Matches what the user has handed over with the record's items, and gives the file of each. What
 * lies at or below a name that was unread is added. Anything else is no part of this upload.
 */
export async function matchFindings(
  record: UploadRecord,
  findings: AsyncIterable<Finding>,
  signal: AbortSignal,
  onFile: (count: number) => void,
): Promise<Map<Item, File>> {
  const known = new Map(
    record.items.flatMap((it) => (it.state === 'dropped' ? [] : [[it.from, it]])),
  );
  const unreadAbove = (path: string): Item | undefined => {
    if (path === '') return undefined;
    const item = known.get(path);
    return item?.type === 'unread' ? item : unreadAbove(splitPath(path).folder);
  };
  const files = new Map<Item, File>();
  const opened = new Set<Item>();
  const added: Item[] = [];
  for await (const finding of findings) {
    signal.throwIfAborted();
    const { path, type } = finding;
    const file = type === 'file' ? finding.file : undefined;
    const facts = { size: file?.size ?? 0, modified: file ? modifiedOf(file) : 0 };
    const cause = type === 'unread' ? finding.cause : undefined;
    let item = known.get(path);
    if (!item || item.type === 'unread') {
      const top = unreadAbove(path);
      if (top?.state !== 'waiting') continue;
      opened.add(top);
      item = { ...unreadItem(path, top.to + path.slice(top.from.length)), type, ...facts, cause };
      added.push(item);
    } else if (item.state === 'waiting') {
      // The file may have been edited since.
      record.update(item, file && item.type === 'file' ? { ...facts, cause } : { cause });
    }
    if (
      file &&
      item.type === 'file' &&
      item.size === facts.size &&
      item.modified === facts.modified
    )
      onFile(files.set(item, file).size);
  }
  // In one step, so that no saved record has only a part of a folder.
  for (const item of opened) record.update(item, { state: 'dropped' });
  for (const item of added) record.add(item);
  return files;
}
