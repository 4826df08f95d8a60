// Made the set v1. To run it: npm run setup, then npx tsx <this file> NAME.

import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createVault, type ProvidersFile } from '../../../web/engine/index.ts';
import { KitSeal } from '../../../web/engine/membership/kit-seal.ts';
import { reportWith } from '../../../web/testing/lab-report.ts';
import { SETTINGS_MAX_AGE_MS } from '../../node/access/accounts.ts';
import { startNode } from '../../node/start-node.ts';
import { enrol } from '../enrol.ts';
import { STREW_BIN } from '../node-process.ts';
import { LINK_PASSWORD, MIRRORED, PASSPHRASE, TEAM_FILES, TWO_CHUNKS } from './contents.ts';
import { APP, freezeSet, platform, visitor } from './freezing.ts';
import { NODES } from './sets.ts';
import {
  afterSnapshot,
  beforeSnapshot,
  currentOf,
  leaveUnfinished,
  makeSnapshot,
  NO_SNAPSHOT,
  store,
  storeByScheme,
} from './story.ts';

/** The cheapest that a reader accepts. The vault's own passphrase has the usual cost. */
const LIGHT = { salt: '5a'.repeat(16), memoryKiB: 8192, iterations: 1, parallelism: 2 };

await freezeSet(async () => {
  await freezeFolders();
  await freezeNodes();
  await freezeMirror();
  await fs.writeFile('lab-report.json', JSON.stringify(reportWith()));
});

/** Keyless, 4+2, on folders. One of its first six providers has been replaced. */
async function freezeFolders(): Promise<void> {
  const disks = [0, 1, 2, 3, 4, 5, 6].map((i) => ({
    type: 'folder' as const,
    path: `disks/disk-${i}`,
  }));
  for (const { path } of disks) await fs.mkdir(path, { recursive: true });
  const [before, after] = [{ providers: disks.slice(0, 6) }, { providers: disks.slice(1) }];
  await (await createVault(platform, before)).close();
  await beforeSnapshot(visitor(before));
  await visitor(before)(
    (vault) => vault.changeProviders({ add: disks[6], retire: disks[0].path }),
    NO_SNAPSHOT,
  );
  await fs.rm(disks[0].path, { recursive: true });
  const visit = visitor(after);
  await leaveUnfinished(visit);
  await makeSnapshot(visit);
  await afterSnapshot(visit);
  await visit((vault) => fs.writeFile('keyless-kit.json', vault.recoveryKit()));
}

/** Two vaults of one zone on three nodes, 2+1. That of the tenant "private" has a passphrase. */
async function freezeNodes(): Promise<void> {
  const own: ProvidersFile = { app: APP, providers: [] };
  const team: ProvidersFile = { providers: [] };
  const readTokens: string[] = [];
  const stops: (() => Promise<void>)[] = [];
  for (const data of NODES.map((it) => join('nodes', it))) {
    // First, since a node makes its token file only while no token has been issued.
    const { url, token, close } = await startNode({ data, port: 0 });
    const { full, read } = await enrol(data, {
      full: { tenant: 'private', quota: 10_000_000 },
      read: { tenant: 'private', access: 'read' },
    });
    own.providers.push({ type: 'node', url, token: full });
    team.providers.push({ type: 'node', url, token });
    readTokens.push(read);
    stops.push(close);
  }
  // The running nodes notice their new tenants within this time.
  await setTimeout(2 * SETTINGS_MAX_AGE_MS);
  const layout = { k: 2, r: 1 };
  await (await createVault(platform, own, layout)).close();
  await (await createVault(platform, team, layout)).close();
  const links = { folder: '', file: '', revoked: '' };
  await beforeSnapshot(visitor(own));
  await visitor(own)((vault) => vault.changePassphrase(PASSPHRASE));
  const visit = visitor(own, PASSPHRASE);
  await visit(async (vault) => {
    await store(vault, currentOf(TWO_CHUNKS), { scheme: 'aes-rs' });
    const shared = await vault.get('shared');
    links.folder = (await vault.links.create(shared, { app: APP, password: LINK_PASSWORD })).url;
    const { id, url } = await vault.links.create(shared, { app: APP });
    await vault.links.revoke(id);
    links.revoked = url;
    await fs.writeFile('zone.json', await vault.zones.export());
    const kit = vault.recoveryKit();
    await fs.writeFile('passphrase-kit.json', kit);
    const seal = await KitSeal.create(platform, PASSPHRASE, LIGHT);
    await fs.writeFile('sealed-kit.json', await seal.seal(kit));
  }, NO_SNAPSHOT);
  await makeSnapshot(visit);
  await afterSnapshot(visit);
  await leaveUnfinished(visit);
  await visitor(team)(async (vault) => {
    await vault.zones.import(await fs.readFile('zone.json', 'utf8'));
    await storeByScheme(vault, TEAM_FILES);
    links.file = (await vault.links.create(await vault.get('schemes/lamassu'), { app: APP })).url;
    await fs.writeFile('team-kit.json', vault.recoveryKit());
  });
  await fs.writeFile('links.json', JSON.stringify(links, null, 2));
  await fs.writeFile('read-tokens.json', JSON.stringify(readTokens, null, 2));
  for (const stop of stops) await stop();
  for (const node of NODES) strew('provider', 'reclaim', '--data', join('nodes', node));
  // A node must start both with an index that an earlier release closed, and with none.
  await fs.rm('nodes/node-1/shared/index/lock.mdb');
  for (const node of NODES.slice(1)) await fs.rm(`nodes/${node}/shared/index`, { recursive: true });
}

async function freezeMirror(): Promise<void> {
  for (const [path, [{ bytes, modified }]] of Object.entries(MIRRORED)) {
    const file = join('source', path);
    await fs.mkdir(dirname(file), { recursive: true });
    await fs.writeFile(file, bytes);
    // A little later, so that no rounding makes it the millisecond before.
    await fs.utimes(file, 0, (modified + 0.25) / 1000);
  }
  strew('mirror', 'keygen', 'mirror-keys.json');
  strew('mirror', 'source', 'mirror', '--keys', 'mirror-keys.json');
  await fs.rm('source', { recursive: true });
}

function strew(...args: string[]): void {
  execFileSync(process.execPath, [STREW_BIN, ...args]);
}
