import { basename, join } from 'node:path';
import type { FileSource, Keyring, MirrorOptions } from '../../../web/engine/index.ts';
import { getOrAdd, quote, StrewError } from '../../../web/engine/index.ts';
import { failingAs } from '../failures.ts';
import { type FolderWriter, fillFolder } from '../local/folder-writer.ts';
import { foldedPath } from '../local/local-names.ts';
import type { IncomingFile } from '../local/replace-file.ts';
import { restoreFile } from '../local/restore-file.ts';
import { RestoreReport } from '../local/restore-report.ts';
import { concludeRestore, copyToOutput, goesToOutput } from '../restoring.ts';
import { withMirror } from './disk.ts';
import { type KeyOptions, loadKeyring } from './key-files.ts';
import {
  checkKeys,
  type FileTask,
  failingAt,
  forEachFile,
  isInside,
  listTree,
  named,
  resolvedPath,
  type Tree,
  warnOfUnfinished,
} from './tree.ts';

export interface RestoreOptions extends KeyOptions {
  overwrite?: boolean;
}

export async function restore(
  typed: string,
  target: string,
  options: RestoreOptions,
): Promise<void> {
  const isStreamed = await goesToOutput(target, options);
  const keyring = await loadKeyring(options);
  const mirror = await listTree(typed, options.signal);
  await checkKeys(mirror, keyring, options.signal);
  const restorer = new Restorer(mirror, keyring, options);
  const report = await (isStreamed ? restorer.stream() : restorer.write(target)).catch(
    failingAs(`Cannot write to ${quote(target)}`),
  );
  const { unfinished } = restorer;
  warnOfUnfinished(unfinished);
  if (report) await concludeRestore(options, report, { unfinished });
}

class Restorer {
  /** Files whose last update was cut short. */
  readonly unfinished: string[] = [];
  readonly #mirror: Tree;
  readonly #keyring: Keyring;
  readonly #options: RestoreOptions;

  constructor(mirror: Tree, keyring: Keyring, options: RestoreOptions) {
    this.#mirror = mirror;
    this.#keyring = keyring;
    this.#options = options;
  }

  async stream(): Promise<undefined> {
    const { top, isFolder } = this.#mirror;
    if (isFolder) throw new StrewError('invalid', 'Only a file can go to standard output.');
    await this.#read('', { signal: this.#options.signal }, ({ bytes }) =>
      copyToOutput(bytes),
    ).catch(failingAt(top));
  }

  async write(target: string): Promise<RestoreReport> {
    const { top, isFolder } = this.#mirror;
    const { signal, overwrite } = this.#options;
    const place = await resolvedPath(target);
    if (isInside(place, top) || (!isFolder && join(place, basename(top)) === top)) {
      throw inMirrorsPlace();
    }
    if (isFolder) {
      // A mirror that lies inside the target may have an entry of its own name.
      const paths = [...this.#mirror.folders, ...this.#mirror.files.map(({ path }) => path)];
      if (paths.some((path) => join(place, path) === top)) throw inMirrorsPlace();
      const options = { path: '', overwrite, signal };
      return fillFolder(target, options, (writer) => this.#writeTree(writer));
    }
    let report = new RestoreReport(target);
    await forEachFile(this.#mirror, signal, (_, onProgress) =>
      this.#read('', { signal, onProgress }, async (file) => {
        report = await restoreFile(target, { name: basename(top), path: top }, file, { overwrite });
      }).catch((error) => {
        // The target's own failures name it already.
        const isMirrors =
          error instanceof StrewError && !['exists', 'not-found'].includes(error.code);
        throw isMirrors ? named(top, error) : error;
      }),
    );
    return report;
  }

  async #writeTree(writer: FolderWriter): Promise<void> {
    const { folders, files, faults } = this.#mirror;
    const failure = new AbortController();
    const signal = AbortSignal.any([this.#options.signal, failure.signal]);
    for (const { path, cause } of faults) writer.leaveOut(path, cause);
    for (const path of folders) await writer.addFolder(path);
    const groups = new Map<string, FileSource[]>();
    for (const file of files) getOrAdd(groups, foldedPath(file.path), () => []).push(file);
    const copy: FileTask = ({ path }, onProgress) =>
      this.#read(path, { signal, onProgress }, async (file) =>
        writer.writeFile(path, await writer.placeFile(path), file),
      )
        .catch((error) => writer.leaveOut(path, error))
        .catch((error) => failure.abort(error));
    await forEachFile(this.#mirror, signal, copy, groups.values());
    signal.throwIfAborted();
  }

  #read(
    path: string,
    options: MirrorOptions,
    consume: (file: IncomingFile) => Promise<unknown>,
  ): Promise<void> {
    const { top } = this.#mirror;
    return withMirror(join(top, path), 'read', this.#keyring, async (mirror) => {
      const { size, modified } = mirror;
      // A mix of two versions must not pass for the older one.
      const isInexact = mirror.isUnfinished;
      await consume({ bytes: mirror.read(options), size, modified, isInexact });
      if (isInexact) this.unfinished.push(path || top);
    });
  }
}

function inMirrorsPlace(): StrewError {
  return new StrewError('invalid', 'That would put plain data in the mirror’s place.');
}
