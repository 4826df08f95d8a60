import { readFile } from 'node:fs/promises';
import ignore, { type Ignore } from 'ignore';
import { decodeName, onDisk } from './name-bytes.ts';

export const IGNORE_FILE = '.strewignore';

/** The patterns of one file, or of the command line. */
interface Level {
  patterns: Ignore;
  /** The way from the patterns' folder to the current one: empty, or ending in "/". */
  prefix: string;
}

/** The lines of a file of patterns, in UTF-8 or in the UTF-16 that PowerShell writes. */
export async function readPatterns(path: string): Promise<string[]> {
  const bytes = await readFile(onDisk(path));
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = isUtf16 ? bytes.toString('utf16le') : decodeName(bytes);
  return text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
}

/**
 * The patterns that apply to the entries of one folder. As in git, the command line's come first,
 * and then those of the nearest ignore file that has a match.
 */
export class Excludes {
  readonly #levels: readonly Level[];
  readonly #isEmpty: boolean;

  static of(patterns: readonly string[]): Excludes {
    // A shell completes names to "./name", which gitignore's syntax would never match.
    const anchored = patterns.map((it) => it.replace(/^(!?)\.\//, '$1/'));
    return new Excludes([{ patterns: matcher().add(anchored), prefix: '' }], patterns.length === 0);
  }

  private constructor(levels: readonly Level[], isEmpty = false) {
    this.#isEmpty = isEmpty;
    this.#levels = levels;
  }

  /** With the patterns of this folder's ignore file. */
  with(patterns: readonly string[]): Excludes {
    const level = { patterns: matcher().add(patterns), prefix: '' };
    return new Excludes(this.#levels.toSpliced(1, 0, level));
  }

  /** For a subfolder that is not excluded. */
  inside(name: string): Excludes {
    if (this.#isEmpty) return this;
    return new Excludes(
      this.#levels.map((level) => {
        const prefix = `${level.prefix}${name}/`;
        // A copy, since a matcher remembers every path that it was asked about.
        const patterns = matcher().add(level.patterns);
        // Another level took the folder back in, so this one must judge its entries one by one.
        if (patterns.ignores(prefix)) patterns.add(`!/${prefix.replace(/[\\*?[\]]/g, '\\$&')}`);
        return { patterns, prefix };
      }),
    );
  }

  has(name: string, isFolder: boolean): boolean {
    if (this.#isEmpty) return false;
    for (const { patterns, prefix } of this.#levels) {
      const { ignored, unignored } = patterns.test(prefix + name + (isFolder ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return false;
  }
}

function matcher(): Ignore {
  // Without the second option, a name such as "..." is refused.
  return ignore({ ignoreCase: false, allowRelativePaths: true });
}
