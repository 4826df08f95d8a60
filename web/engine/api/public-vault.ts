import type { FileEntry } from '../catalog/index.ts';
import { StrewError } from '../errors.ts';
import type { MoveReport, TrashItem } from '../files/index.ts';
import { noSuchVersion } from '../files/index.ts';
import { cleanPath } from '../format/index.ts';
import { describeChange, failuresOf, pointBefore } from '../history/index.ts';
import type { Link } from '../links/index.ts';
import { describeRecodePlan } from '../recode/index.ts';
import { at, quote } from '../util/index.ts';
import type { Vault } from '../vault.ts';
import { upload } from './public-upload.ts';
import { ofType, publicEntries, publicEntry } from './reading.ts';
import type * as Public from './types.ts';

// Options and results are copied field by field, so that scripts can come to rely on nothing else.

type Browsable = Pick<Vault, 'find' | 'get' | 'list' | 'walk'>;

export function publicVault(vault: Vault): Public.Vault {
  return {
    id: vault.id,
    recoveryKit: () => vault.recoveryKit(),
    get outdatedKit() {
      return vault.outdatedKit?.message;
    },
    get rollback() {
      const { rollback } = vault;
      return rollback && { message: rollback.message, files: rollback.files };
    },
    dismissRollback: () => vault.dismissRollback(),
    refresh: () => vault.refresh(),
    ...reading(vault),
    ...changing(vault),
    ...maintenance(vault),
    versions: versions(vault),
    trash: trash(vault),
    history: history(vault),
    retention: {
      async get() {
        const { trashDays, versionDays, historyDays } = await vault.retention.get();
        return { trashDays, versionDays, historyDays };
      },
      set: async (retention) => void (await change(vault, () => vault.retention.set(retention))),
    },
    compression: {
      get: () => vault.compression.get(),
      set: (isOn) => change(vault, () => vault.compression.set(isOn)),
    },
    links: links(vault),
  };
}

function browsing(vault: Browsable): Pick<Public.Files, 'find' | 'list' | 'walk'> {
  return {
    async find(path) {
      const entry = await vault.find(path);
      return entry && publicEntry(entry);
    },
    list: async (folder = '') =>
      (await vault.list(ofType('folder', await vault.get(folder)))).map(publicEntry),
    async *walk(folder = '') {
      yield* publicEntries(vault.walk(ofType('folder', await vault.get(folder))));
    },
  };
}

function reading(vault: Vault): Public.Files & Pick<Public.Vault, 'search'> {
  return {
    ...browsing(vault),
    search: (text, { folder, limit, signal } = {}) =>
      publicEntries(vault.search(text, { folder, limit, signal })),
    async *read(path, { range, signal } = {}) {
      const file = await fileAt(vault, path);
      yield* vault.read(file, { range, signal });
      if ((range?.length ?? file.size) === file.size) await vault.ancestry.rememberFetched([file]);
    },
    close: () => vault.close(),
  };
}

function changing(
  vault: Vault,
): Pick<Public.Vault, 'upload' | 'makeFolder' | 'copy' | 'move' | 'remove'> {
  return {
    upload: (sources, options = {}) => upload(vault, sources, options),
    async makeFolder(path, { signal } = {}) {
      await change(vault, () => vault.makeFolder(path, { signal }));
    },
    async move(from, to, { onClash, signal } = {}) {
      const report = await change(vault, () => vault.move([{ from, to }], { onClash, signal }));
      return report.skipped.length > 0 ? undefined : (newPathIn(report) ?? cleanPath(to));
    },
    async copy(from, to, { onClash, signal } = {}) {
      const report = await change(vault, () => vault.copy([{ from, to }], { onClash, signal }));
      return newPathIn(report);
    },
    async remove(path, { signal } = {}) {
      await change(vault, async () => vault.remove(await vault.get(path), { signal }));
    },
  };
}

function versions(vault: Vault): Public.Vault['versions'] {
  const listOf = async (path: string) => vault.versions.list(await fileAt(vault, path));
  return {
    list: async (path) =>
      (await listOf(path)).map(({ id, size, modified, stored }) => ({
        id,
        size,
        modified,
        stored,
      })),
    async *read(path, id, { range, signal } = {}) {
      const version = (await listOf(path)).find((it) => it.id === id);
      if (!version) throw noSuchVersion(path);
      yield* vault.read(version, { range, signal });
    },
    restore: (path, id, { signal } = {}) =>
      change(vault, async () =>
        vault.versions.restore(await fileAt(vault, path), { id }, { signal }),
      ),
    remove: (path, id, { signal } = {}) =>
      change(vault, async () =>
        vault.versions.delete(await fileAt(vault, path), { id }, { signal }),
      ),
  };
}

function trash(vault: Vault): Public.Vault['trash'] {
  const itemsWith = async (id: string, all = vault.trash.list()): Promise<TrashItem[]> => {
    const items = (await all).filter((item) => item.id === id);
    if (items.length > 0) return items;
    throw new StrewError('not-found', `The trash has no item ${quote(id)}.`);
  };
  return {
    add: (path, { signal } = {}) =>
      change(vault, async () =>
        publicItem(at(await vault.trash.add([await vault.get(path)], { signal }), 0)),
      ),
    async list({ at: point } = {}) {
      const past = point === undefined ? undefined : await vault.history.at(point);
      return (await (past?.trash() ?? vault.trash.list())).map(publicItem);
    },
    restore: (id, { at: point, onClash, signal } = {}) =>
      change(vault, async () => {
        if (point === undefined)
          return newPathIn(await vault.trash.restore(await itemsWith(id), { onClash, signal }));
        const past = await vault.history.at(point, { signal });
        const entries = (await itemsWith(id, past.trash())).map(({ entry }) => entry);
        const report = await vault.history.restore(past, entries, { onClash, signal });
        const [failure] = failuresOf(report);
        if (failure)
          throw new StrewError(
            'not-found',
            `${quote(failure.path)} is not restored: ${failure.cause}.`,
          );
        return report.restored[0]?.to;
      }),
    async remove(id, { signal } = {}) {
      await change(vault, async () => vault.trash.delete(await itemsWith(id), { signal }));
    },
    async empty({ signal } = {}) {
      await change(vault, () => vault.trash.empty({ signal }));
    },
  };
}

function history(vault: Vault): Public.Vault['history'] {
  return {
    list: async ({ path, limit, signal } = {}) =>
      (await vault.history.list({ path, limit, signal })).map((it) => {
        const { id, time, statedTime = null, kind, files, path, to = null } = it;
        const before = it.canUndo ? pointBefore(id) : null;
        return {
          id,
          time,
          statedTime,
          kind,
          files,
          path,
          to,
          before,
          description: describeChange(it),
        };
      }),
    since: () => vault.history.since(),
    async at(point, { signal } = {}) {
      const past = await vault.history.at(point, { signal });
      return {
        time: past.time,
        ...browsing(past),
        async *read(path, { range, signal } = {}) {
          const file = await fileAt(past, path);
          yield* past.read(file, { range, signal });
          if ((range?.length ?? file.size) === file.size)
            await vault.ancestry.rememberFetched([file]);
        },
      };
    },
    restore: (path, point, { onClash, to, removeOthers, signal } = {}) =>
      change(vault, async () => {
        const past = await vault.history.at(point, { signal });
        const options = { onClash, to, removeOthers, signal };
        const report = await vault.history.restore(past, [await past.get(path)], options);
        const { restored, files, unchangedFiles, removedFiles, skipped } = report;
        const failed = failuresOf(report);
        return {
          path: restored[0]?.to ?? null,
          files,
          unchangedFiles,
          removedFiles,
          skipped,
          failed,
        };
      }),
    discardAfter: (id, { signal } = {}) =>
      change(vault, async () => void (await vault.history.discardAfter(id, { signal }))),
  };
}

function links(vault: Vault): Public.Vault['links'] {
  return {
    create: (path, options) =>
      change(vault, async () => {
        if (typeof options?.app !== 'string') {
          throw new StrewError('invalid', 'A link needs "app", the address of the web app.');
        }
        const { app, password, signal } = options;
        const expires = options.expires?.valueOf();
        const entries = await Promise.all([path].flat().map((it) => vault.get(it)));
        const link = await vault.links.create(entries, { app, password, expires, signal });
        return { ...publicLinkOf(link), url: link.url };
      }),
    list: async () => (await vault.links.list()).map(publicLinkOf),
    async revoke(id, { signal } = {}) {
      const { mayStillOpen } = await change(vault, () => vault.links.revoke(id, { signal }));
      return { mayStillOpen };
    },
  };
}

function maintenance(
  vault: Vault,
): Pick<Public.Vault, 'verify' | 'lastVerify' | 'repair' | 'gc' | 'recode'> {
  return {
    async verify({ quick, signal } = {}) {
      const report = await vault.verify({ depth: quick ? 'quick' : 'full', signal });
      return { verdict: report.verdict, survives: report.survives };
    },
    async lastVerify() {
      const last = await vault.lastVerify();
      if (!last) return undefined;
      const { time, depth, verdict, found, fullTime = null, repairedTime = null } = last;
      return { time, quick: depth === 'quick', verdict, found, fullTime, repairedTime };
    },
    async repair({ quick, refill, signal } = {}) {
      return { remaining: (await vault.repair({ quick, refill, signal })).remaining };
    },
    async recode({ path = '', scheme, k, r, z, dryRun, onProgress, signal } = {}) {
      const request = { path: cleanPath(path), scheme, k, r, z };
      const { plan, movedBytes, remaining } = dryRun
        ? { plan: await vault.planRecode(request, { signal }), movedBytes: 0, remaining: [] }
        : await vault.recode(request, {
            signal,
            onProgress({ stage, doneBytes, totalBytes }) {
              if (stage === 'recoding') onProgress?.({ doneBytes, totalBytes });
            },
          });
      return { plan: describeRecodePlan(plan), bytes: plan.bytes, movedBytes, remaining };
    },
    async gc({ now, signal } = {}) {
      const { freedBytes, waiting, left } = await vault.gc({ now: now === true, signal });
      return {
        freedBytes,
        waiting: waiting ? { bytes: waiting.bytes, until: waiting.until } : null,
        remaining: left,
      };
    },
  };
}

/** A path means what it holds now, and a script may close the vault as soon as this resolves. */
async function change<Result>(vault: Vault, task: () => Promise<Result>): Promise<Result> {
  await vault.refresh();
  const result = await task();
  await vault.settled();
  return result;
}

async function fileAt(vault: Browsable, path: string): Promise<FileEntry> {
  return ofType('file', await vault.get(path));
}

function newPathIn({ moved, doubtful: [lost] }: MoveReport): string | undefined {
  if (lost === undefined) return moved[0]?.to;
  throw new StrewError('not-found', `Another device deleted ${quote(lost)} at the same time.`);
}

function publicItem({ id, entry, path, trashed, expires }: TrashItem): Public.TrashItem {
  return { id, type: entry.type, path, trashed, expires: expires ?? null };
}

function publicLinkOf({ id, path, created, expires, notEnforcedBy, url }: Link): Public.Link {
  return { id, path, created, expires: expires ?? null, notEnforcedBy, url: url ?? null };
}
