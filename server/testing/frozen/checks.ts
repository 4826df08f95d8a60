// Opens copies of a frozen set, and compares them with what the set holds.

import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { inlinePlatform } from '../../../bench/harness/inline-platform.ts';
import { foldersAbove } from '../../../web/engine/format/paths.ts';
import {
  type Entry,
  openLink,
  openVault,
  parseProvidersFile,
  type Vault,
} from '../../../web/engine/index.ts';
import { formatLinkUrl, parseLinkUrl } from '../../../web/engine/links/ticket.ts';
import { collect, digest } from '../../../web/testing/rig.ts';
import { connect, withFoldersFrom } from '../../platform/local-providers.ts';
import { scratchFolder } from '../scratch.ts';
import * as frozen from './contents.ts';
import { copyOfSet, readJson, serveNodes } from './sets.ts';

export const platform = await inlinePlatform(connect);
export const PRIVATE_FILES = { ...frozen.FILES, ...frozen.TWO_CHUNKS };

export async function scratchCopy(set: string): Promise<string> {
  return copyOfSet(set, await scratchFolder());
}

export async function serve(set: string) {
  const copy = await scratchCopy(set);
  const served = await serveNodes(copy);
  onTestFinished(served.close);
  return { copy, ...served };
}

export async function keylessKit(copy: string) {
  return withFoldersFrom(copy, parseProvidersFile(await readFile(join(copy, 'keyless-kit.json'))));
}

export async function openKeyless(copy: string): Promise<Vault> {
  return open(await keylessKit(copy));
}

export async function open(file, passphrase?: string): Promise<Vault> {
  const vault = await openVault(platform, file, { passphrase });
  onTestFinished(() => vault.close());
  return vault;
}

export function factsOf({ bytes, modified }: frozen.FrozenVersion): string {
  return `${digest(bytes)} ${modified}`;
}

export function described(files: frozen.FrozenFiles): Record<string, string[]> {
  return Object.fromEntries(
    Object.entries(files).map(([path, versions]) => [path, versions.map(factsOf)]),
  );
}

async function entriesBelow(vault: Vault, folder?: Entry): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of vault.walk(folder)) entries.push(entry);
  return entries;
}

/** Every version of every file, read in full. */
export async function filesIn(vault: Vault): Promise<Record<string, string[]>> {
  const found: Record<string, string[]> = {};
  for (const entry of await entriesBelow(vault)) {
    if (entry.type === 'folder') continue;
    found[entry.path] = [];
    for (const version of await vault.versions.list(entry)) {
      found[entry.path].push(factsOf({ ...version, bytes: await collect(vault.read(version)) }));
    }
  }
  return found;
}

/** Also with its unfinished upload, which a `gc` gives up once the set is 30 days old. */
export async function expectWhole(vault: Vault, files: frozen.FrozenFiles): Promise<void> {
  const { doneBytes, path } = frozen.UNFINISHED;
  expect(await vault.pendingUploads()).toMatchObject([{ doneBytes, names: [path] }]);
  await expectStored(vault, files);
}

export async function expectStored(vault: Vault, files: frozen.FrozenFiles): Promise<void> {
  expect(await filesIn(vault)).toEqual(described(files));
  const folders = (await entriesBelow(vault)).filter(({ type }) => type === 'folder');
  const above = Object.keys(files).flatMap((path) => [...foldersAbove(path)]);
  expect(new Set(folders.map(({ path }) => path))).toEqual(
    new Set([...above, ...Object.keys(frozen.DATED_FOLDERS)]),
  );
  for (const [path, modified] of Object.entries(frozen.DATED_FOLDERS)) {
    expect(await vault.get(path)).toMatchObject({ modified });
  }
  for (const scheme of frozen.SCHEME_IDS) {
    expect(await vault.health(await vault.get(`schemes/${scheme}`))).toMatchObject({
      coding: { scheme },
    });
  }
  expect(await vault.get('disk.img')).toMatchObject({ indirect: true });
  expect((await vault.trash.list()).map(({ path }) => path)).toEqual(['notes/draft.txt', 'old']);
  expect(await vault.retention.get()).toEqual({ ...frozen.RETENTION, historyDays: 30 });
  expect(vault.coding.scheme).toBe(frozen.DEFAULT_SCHEME);
  expect(await vault.zones.current()).toMatchObject({ chunking: frozen.CHUNKING });
  expect(await vault.verify()).toMatchObject({
    verdict: 'sound',
    keySurvives: vault.r,
    faults: [],
  });
  expect(vault.problems).toEqual([]);
}

/** Its links give their files, but for the one that was revoked. */
export async function expectLinks(
  copy: string,
  nodes: { url: string }[],
  beforeReading = async () => {},
): Promise<void> {
  const urls = await readJson(copy, 'links.json');
  const { providers } = await readJson(copy, 'team-kit.json');
  const visit = async (url: string, password?: string) => {
    const ticket = await parseLinkUrl(url);
    expect(ticket.addresses.map((it) => new URL(it).origin)).toEqual(providers.map((it) => it.url));
    const addresses = ticket.addresses.map((it, i) => nodes[i].url + new URL(it).pathname);
    const link = await openLink(platform, await formatLinkUrl('', { ...ticket, addresses }), {
      password,
    });
    onTestFinished(() => link.close());
    const found: Record<string, string[]> = {};
    for (const entry of link.below('')) {
      if (entry.type === 'file')
        found[entry.path] = [factsOf({ ...entry, bytes: await collect(link.read([entry])) })];
    }
    return found;
  };
  await expect(visit(urls.revoked)).rejects.toMatchObject({ code: 'revoked' });
  await beforeReading();
  const {
    'shared/photo': photo,
    'shared/day 1/notes.txt': notes,
    'schemes/lamassu': lamassu,
  } = frozen.FILES;
  expect(await visit(urls.folder, frozen.LINK_PASSWORD)).toEqual(
    described({ photo, 'day 1/notes.txt': notes }),
  );
  expect(await visit(urls.file)).toEqual(described({ lamassu }));
}
