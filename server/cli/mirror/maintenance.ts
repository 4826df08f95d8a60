import { join } from 'node:path';
import type { MirrorOptions } from '../../../web/engine/index.ts';
import {
  count,
  formatBytes,
  type Keyring,
  keyringOf,
  type Mirror,
  newMirrorKeys,
  quote,
  StrewError,
} from '../../../web/engine/index.ts';
import { failingAs } from '../failures.ts';
import { printResult } from '../output.ts';
import { NODE_PRIMITIVES, withMirror } from './disk.ts';
import { type KeyOptions, loadKeyring, loadKeys, readKeys, writeKeyFile } from './key-files.ts';
import { withLock } from './lock.ts';
import {
  checkKeys,
  failingAt,
  failOnFaults,
  forEachFile,
  isInside,
  listTree,
  resolvedPath,
  type Tree,
  warnOfFaults,
  warnOfUnfinished,
} from './tree.ts';

export async function check(
  typed: string,
  options: KeyOptions & { metadataOnly?: boolean },
): Promise<void> {
  const { signal } = options;
  const depth = options.metadataOnly ? 'metadata' : 'full';
  const [keyring, tree] = [await loadKeyring(options), await listMirror(typed, signal)];
  await checkKeys(tree, keyring, signal);
  const totals = await visit(tree, 'read', keyring, signal, async (mirror, path, fileOptions) => {
    const causes = await mirror.check(depth, fileOptions);
    tree.faults.push(...causes.map((cause) => ({ path, cause })));
  });
  const { faults } = tree;
  const what = depth === 'full' ? 'every block' : 'the metadata';
  warnOfUnfinished(totals.unfinished);
  await printResult(options, { ...totals, failed: faults }, [
    `Checked ${what} of ${count(totals.files, 'file')}, ${formatBytes(totals.bytes)}.`,
    ...faults.map(({ path, cause }) => `${quote(path)}: ${cause}`),
    ...(faults.length === 0 ? ['No damage was found.'] : []),
  ]);
  failOnFaults(
    tree,
    'failed the check. An update with --repair rewrites damaged blocks from the source.',
  );
}

export async function recover(typed: string, options: KeyOptions): Promise<void> {
  const { signal } = options;
  const [keyring, tree] = [await loadKeyring(options), await listMirror(typed, signal)];
  await checkKeys(tree, keyring, signal);
  let blocks = 0;
  const totals = await visit(tree, 'write', keyring, signal, async (mirror, _, fileOptions) => {
    const doubtful = await mirror.recover(fileOptions);
    blocks += doubtful;
  });
  warnOfFaults(tree);
  warnOfUnfinished(totals.unfinished);
  await printResult(options, { ...totals, settledBlocks: blocks, failed: tree.faults }, [
    `Looked at ${count(totals.files, 'file')}, and settled ${count(blocks, 'block')} in doubt.`,
  ]);
  failOnFaults(tree, 'could not be recovered.');
}

export async function rekey(typed: string, options: KeyOptions & { to: string }): Promise<void> {
  const { to, signal } = options;
  const [old, tree] = [await loadKeys(options), await listMirror(typed, signal)];
  if (isInside(await resolvedPath(to).catch(failingAs(`Cannot use ${quote(to)}`)), tree.top)) {
    throw new StrewError('invalid', 'The new key file must not be inside the mirror.');
  }
  const existing = await readKeys(to).catch((error) => {
    if (!(error instanceof StrewError && error.code === 'not-found')) throw error;
  });
  const next = existing ?? newMirrorKeys(old[0].inner);
  if (old.every(({ outer }) => Buffer.compare(outer, next.outer) === 0)) {
    throw new StrewError('invalid', `${quote(to)} has the same outer key. Name a new file.`);
  }
  const keyring = await keyringOf([next, ...old], NODE_PRIMITIVES);
  await checkKeys(tree, keyring, signal);
  if (!existing) await writeKeyFile(to, next);
  let metadataBlocks = 0;
  const { files } = await visit(tree, 'write', keyring, signal, async (mirror, _, fileOptions) => {
    await mirror.rekey(fileOptions);
    metadataBlocks += mirror.written.metadata;
  });
  warnOfFaults(tree);
  await printResult(options, { keyFile: to, files, metadataBlocks, failed: tree.faults }, [
    `${count(files, 'file is', 'files are')} under the outer key in ${quote(to)}. ` +
      `Wrote ${count(metadataBlocks, 'metadata block')}.`,
  ]);
  failOnFaults(tree, 'may still need the old key. Keep both key files until this succeeds.');
}

/** An empty folder is more likely storage that is not mounted than a mirror that is in order. */
async function listMirror(typed: string, signal: AbortSignal): Promise<Tree> {
  const tree = await listTree(typed, signal);
  if (tree.files.length + tree.folders.length + tree.faults.length > 0) return tree;
  throw new StrewError('not-found', `${quote(typed)} is empty, and holds no mirror.`);
}

async function visit(
  tree: Tree,
  access: 'read' | 'write',
  keyring: Keyring,
  signal: AbortSignal,
  task: (mirror: Mirror, path: string, options: MirrorOptions) => Promise<void>,
): Promise<{ files: number; bytes: number; unfinished: string[] }> {
  const totals = { files: 0, bytes: 0, unfinished: [] as string[] };
  await forEachFile(tree, signal, (file, onProgress) => {
    const path = join(tree.top, file.path);
    const work = () =>
      withMirror(path, access, keyring, async (mirror) => {
        await task(mirror, file.path || path, { signal, onProgress });
        totals.files += 1;
        totals.bytes += mirror.size;
        if (mirror.isUnfinished) totals.unfinished.push(file.path || path);
      });
    return access === 'write' ? withLock(path, work) : work();
  }).catch(failingAt(tree.top));
  return totals;
}
