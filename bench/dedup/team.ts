import { setTimeout } from 'node:timers/promises';
import type { TryOut } from '../../e2e/support/strew.ts';
import { nodeFolder } from '../../server/host/node-count.ts';
import { SETTINGS_MAX_AGE_MS } from '../../server/node/access/accounts.ts';
import { measureSpace } from '../../server/node/space.ts';
import { enrol } from '../../server/testing/enrol.ts';
import { createVault } from '../../web/engine/create.ts';
import { schemeCodeOf, sharingOf } from '../../web/engine/format/index.ts';
import { connectOverHttp } from '../../web/engine/platform.ts';
import type { Provider, ProviderConfig } from '../../web/engine/providers/index.ts';
import type { UploadProgress } from '../../web/engine/upload/index.ts';
import type { Bytes } from '../../web/engine/util/index.ts';
import { at, range, sum } from '../../web/engine/util/index.ts';
import type { Vault } from '../../web/engine/vault.ts';
import { inlinePlatform } from '../harness/inline-platform.ts';
import { withWorkbench } from '../harness/workbench.ts';
import { sourceOf } from './content.ts';

export type UploadRequest = Parameters<Vault['upload']>[1];
export type Files = ReadonlyMap<string, Uint8Array>;

export interface Stored {
  progress: UploadProgress;
  /** Counted at the providers' door: packs, catalog records and all else. */
  sentBytes: number;
  /** Packs of the files' own scheme, as opposed to those that hold the catalog. */
  dataPacks: number;
}

/** Users with a tenant each on the same six nodes, and a vault each in one zone. */
export class Team {
  readonly #tryOut: TryOut;
  readonly #vaults: Vault[] = [];
  readonly #sent = { bytes: 0, dataPacks: 0 };
  /** Sees every object that is put. */
  onPut: ((provider: string, bytes: Bytes) => void) | undefined;

  static run<Result>(users: number, task: (team: Team) => Promise<Result>): Promise<Result> {
    return withWorkbench(async ({ tryOut }) => {
      const team = new Team(tryOut);
      try {
        const members = [];
        for (const user of range(0, users)) members.push(await team.#enrol(`user-${user}`));
        // A running node takes this long to notice new tokens.
        await setTimeout(2 * SETTINGS_MAX_AGE_MS);
        for (const providers of members) await team.#admit(providers);
        return await task(team);
      } finally {
        await Promise.all(team.#vaults.map((vault) => vault.close()));
      }
    });
  }

  private constructor(tryOut: TryOut) {
    this.#tryOut = tryOut;
  }

  vault(user: number): Vault {
    return at(this.#vaults, user);
  }

  /** One upload at a time, until all n packs of every stripe are stored. */
  async store(user: number, folder: string, files: Files, request: UploadRequest): Promise<Stored> {
    const vault = this.vault(user);
    const before = { ...this.#sent };
    const sources = [...files].map(([name, bytes]) => sourceOf(`${folder}/${name}`, bytes));
    const upload = vault.upload(sources, request);
    const progress = await upload.done;
    if (progress.storedFiles < files.size || (await upload.settled) < upload.coding.r) {
      throw new Error(`The upload of ${folder} fell short.`);
    }
    await vault.settled();
    return {
      progress,
      sentBytes: this.#sent.bytes - before.bytes,
      dataPacks: this.#sent.dataPacks - before.dataPacks,
    };
  }

  /** Reads the files back, and throws unless every byte is right. */
  async check(user: number, folder: string, files: Files): Promise<void> {
    const vault = this.vault(user);
    for (const [name, bytes] of files) {
      const entry = await vault.get(`${folder}/${name}`);
      const parts: Bytes[] = [];
      if (entry.type === 'file') for await (const part of vault.read(entry)) parts.push(part);
      if (!Buffer.concat(parts).equals(bytes)) throw new Error(`${entry.path} has wrong bytes.`);
    }
  }

  /** The size of the nodes' files for all tenants, catalogs included, and of their indexes. */
  async physical(): Promise<{ bytes: number; indexBytes: number }> {
    const spaces = await Promise.all(this.#folders.map((folder) => measureSpace(folder)));
    return {
      bytes: sum(spaces.map(({ physicalBytes }) => physicalBytes)),
      indexBytes: sum(spaces.map(({ indexBytes }) => indexBytes)),
    };
  }

  get #folders(): string[] {
    return this.#tryOut.nodes.map((_, i) => nodeFolder(this.#tryOut.data, i + 1));
  }

  #enrol(tenant: string): Promise<ProviderConfig[]> {
    return Promise.all(
      this.#tryOut.nodes.map(async (node, i) => ({
        ...node,
        ...(await enrol(at(this.#folders, i), { token: { tenant } })),
      })),
    );
  }

  async #admit(providers: ProviderConfig[]): Promise<void> {
    const vault = await createVault(await inlinePlatform(this.#connect), { providers });
    this.#vaults.push(vault);
    if (vault !== this.vault(0)) await vault.zones.import(await this.vault(0).zones.export());
  }

  readonly #connect = (config: ProviderConfig): Provider => {
    const provider = connectOverHttp(config);
    const put = provider.put.bind(provider);
    provider.put = (name, bytes, options) => {
      this.#sent.bytes += bytes.length;
      const isData = name.startsWith('packs/') && sharingOf(schemeCodeOf(bytes)) !== 'none';
      if (isData) this.#sent.dataPacks += 1;
      this.onPut?.(config.name ?? '', bytes);
      return put(name, bytes, options);
    };
    return provider;
  };
}
