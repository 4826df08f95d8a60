import { ProviderError } from '../../web/engine/errors.ts';
import type { Provider } from '../../web/engine/providers/index.ts';

/** Several backups of one provider, read as one. A name means the same bytes in all of them. */
export function joinedCopies(copies: readonly Provider[]): Provider {
  const refuse = (): Promise<never> =>
    Promise.reject(new ProviderError('permanent', 'copies are only read'));
  return {
    put: refuse,
    delete: refuse,
    async get(name, range, options) {
      let failure: unknown;
      for (const copy of copies) {
        try {
          return await copy.get(name, range, options);
        } catch (error) {
          if (!(error instanceof ProviderError)) throw error;
          if (error.fault !== 'absent' || !failure) failure = error;
        }
      }
      throw failure;
    },
    async list(kind, after, options) {
      const pages = await Promise.all(copies.map((it) => it.list(kind, after, options)));
      // Past the end of the shortest page that goes on, names may be missing.
      const [end] = pages.flatMap(({ names, more }) => (more ? names.slice(-1) : [])).sort();
      const names = [...new Set(pages.flatMap((page) => page.names))].sort();
      return { names: names.filter((it) => !end || it <= end), more: end !== undefined };
    },
  };
}
