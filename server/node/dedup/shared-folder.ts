import { randomUUID } from 'node:crypto';
import { readdir, realpath, rename, rm, unlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { StrewError } from '../../../web/engine/errors.ts';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { StoreFolder } from '../objects/store-folder.ts';
import { TENANTS_FOLDER } from '../objects/tenant-folders.ts';
import {
  createPrivateFolder,
  exists,
  ignoring,
  ignoringSystemErrors,
  readOrCreateFile,
  sortedEntries,
  syncFolder,
  writeSynced,
} from '../util/files.ts';
import { CONTAINER_ID, Container, encodeContainer, type SlotContent } from './container.ts';

const STALE_FLAG = 'changed';

/** The layout of DIR/shared, which holds what a node's tenants have in common. */
export class SharedFolder {
  readonly data: string;
  readonly path: string;
  readonly indexPath: string;
  readonly requestsPath: string;
  readonly #containersPath: string;
  readonly #draftsPath: string;
  readonly #usersPath: string;
  readonly #store: StoreFolder;

  /** Finds the shared folder of a tenant's store: inside it, or else in the data folder above it. */
  static async serving(store: string): Promise<SharedFolder | undefined> {
    const within = async (folder: string) => {
      const shared = new SharedFolder(folder);
      return (await shared.exists()) ? shared : undefined;
    };
    const above = (folder: string) =>
      basename(dirname(folder)) === TENANTS_FOLDER ? within(dirname(dirname(folder))) : undefined;
    return (await within(store)) ?? (await above(store)) ?? above(await realpath(store));
  }

  constructor(data: string) {
    this.#store = new StoreFolder(data);
    this.data = this.#store.path;
    this.path = join(this.data, 'shared');
    this.indexPath = join(this.path, 'index');
    this.requestsPath = join(this.path, 'chores');
    this.#containersPath = join(this.path, 'containers');
    this.#draftsPath = join(this.path, 'tmp');
    this.#usersPath = join(this.path, 'users');
  }

  exists(): Promise<boolean> {
    return exists(this.#containersPath);
  }

  /** A shared folder without containers may be an empty mount point, so it is refused. */
  async prepare(): Promise<void> {
    if ((await exists(this.path)) && !(await this.exists())) {
      const advice = 'If they are lost for good, run "strew provider reindex".';
      throw new StrewError('not-found', `${this.path} has no containers. ${advice}`);
    }
    await this.create();
  }

  async create(): Promise<void> {
    await this.#store.checkPresent();
    const folders = [this.#containersPath, this.requestsPath, this.#draftsPath, this.#usersPath];
    for (const folder of folders) await createPrivateFolder(folder);
  }

  /** Only for the process that holds the claim. */
  async deleteDrafts(): Promise<void> {
    for (const name of await sortedEntries(this.#draftsPath)) {
      await rm(join(this.#draftsPath, name), { force: true });
    }
  }

  containerPath(id: string): string {
    return join(this.#containersPath, id.slice(0, 2), id);
  }

  withContainer<T>(id: string, work: (container: Container | undefined) => Promise<T>): Promise<T> {
    return Container.use(this.containerPath(id), id, work);
  }

  /** Writes or replaces a container, durably. `beforeRename` can prevent that by throwing. */
  async writeContainer(
    id: string,
    contents: readonly SlotContent[],
    beforeRename?: () => Promise<void>,
  ): Promise<void> {
    const [draft, path] = [join(this.#draftsPath, randomUUID()), this.containerPath(id)];
    try {
      await writeSynced(draft, encodeContainer(id, contents));
      await beforeRename?.();
      await this.#store.createIn(path, () => rename(draft, path));
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    await syncFolder(dirname(path));
  }

  /** The ids of all containers, one folder's at a time. */
  async *containerIds(): AsyncGenerator<string[]> {
    for (const prefix of await sortedEntries(this.#containersPath)) {
      if (!/^[0-9a-f]{2}$/.test(prefix)) continue;
      const names = await sortedEntries(join(this.#containersPath, prefix));
      const ids = names.filter((name) => CONTAINER_ID.test(name) && name.startsWith(prefix));
      if (ids.length > 0) yield ids;
    }
  }

  /** For a process without the claim. It flags the counts as stale; failing that only wastes space. */
  async deleteListWithoutClaim(listPath: string): Promise<void> {
    await rm(listPath, { force: true });
    await writeFile(join(this.requestsPath, STALE_FLAG), '').catch(ignoringSystemErrors);
  }

  /** Clears the flag of `deleteListWithoutClaim`, and returns whether it was set. */
  async takeStaleFlag(): Promise<boolean> {
    const taking = unlink(join(this.requestsPath, STALE_FLAG)).then(() => true);
    return (await taking.catch(ignoring('ENOENT'))) ?? false;
  }

  /** Records that a tenant has lists, so that compaction stops if its folder goes missing. */
  async addUser(tenant: string): Promise<void> {
    await readOrCreateFile(this.userPath(tenant), '', 0o600);
  }

  async removeUser(tenant: string): Promise<void> {
    await rm(this.userPath(tenant), { force: true });
    await syncFolder(this.#usersPath).catch(ignoring('ENOENT'));
  }

  users(): Promise<string[]> {
    return readdir(this.#usersPath);
  }

  userPath(tenant: string): string {
    return join(this.#usersPath, tenant);
  }
}

export function sharedFolderMissing(): Refusal {
  return new Refusal('folder-missing', 'this pack needs the folder "shared" of the node’s data');
}
