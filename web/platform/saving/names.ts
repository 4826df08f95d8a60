import { joinPath, splitPath } from '../../engine/format/index.ts';
import { getOrAdd } from '../../engine/util/index.ts';

/** Separators, control characters, lone surrogates, and the marks that can disguise an extension. */
const UNSAFE_IN_FILE_NAME = /[/\\\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/gu;

/** Browsers go on to replace whatever else their file system forbids. */
export function safeFileName(name: string): string {
  return name.replace(UNSAFE_IN_FILE_NAME, '_');
}

/** As "plan (2).txt" for "plan.txt". */
export function numbered(path: string, copy: number): string {
  return path.replace(/(?<=[^/])(\.[^./]+)?$/, ` (${copy})$1`);
}

/**
 * Gives each entry of a ZIP a path that stays inside the target, and is its own, on Windows too.
 * There "\" separates, "C:" is a drive, and neither case nor a last dot or space tells names apart.
 */
export class ZipNames {
  readonly #taken = new Set<string>();
  readonly #folders = new Map([['', '']]);

  ofFolder(path: string): string {
    return getOrAdd(this.#folders, path, () => this.ofFile(path));
  }

  ofFile(path: string): string {
    const { folder, name } = splitPath(path);
    const safe = name.replace(/\\|(?<=^[a-z]):/gi, '_').replace(/^[. ]*$/, (it) => `_${it}_`);
    const wanted = joinPath(this.ofFolder(folder), safe);
    for (let copy = 1; ; copy++) {
      const free = copy === 1 ? wanted : numbered(wanted, copy);
      const key = free.replace(/[. ]+$/, '').toUpperCase();
      if (this.#taken.has(key)) continue;
      this.#taken.add(key);
      return free;
    }
  }
}
