import pLimit from 'p-limit';
import { Refusal } from '../../../web/engine/providers/index.ts';
import { getOrAdd } from '../../../web/engine/util/index.ts';
import type { ObjectStore, Storage } from '../objects/object-store.ts';
import { tenantNames } from '../objects/tenant-folders.ts';
import { FolderStore } from '../storage/folder-store.ts';
import { onDisk } from '../util/disk-refusal.ts';
import { recent } from '../util/recent.ts';
import { offeredToken } from './bearer.ts';
import { Quota } from './quota.ts';
import { findTenant, type Tenant } from './tenants.ts';
import {
  FILE_TOKEN_ID,
  type Grant,
  hashToken,
  issuedHashes,
  ownersGrant,
  readFileToken,
  readGrant,
} from './tokens.ts';

/** A running node acts on no token or quota that it read longer ago than this. */
export const SETTINGS_MAX_AGE_MS = 500;

const GIVEN_TOKEN_ID = 'given';
/** On a busy node each read waits its turn, so one after another they would take seconds. */
const ACCOUNTS_AT_ONCE = 64;

/** A tenant as a running node holds it. Reads go to `store`, and changes through `quota`. */
export interface Account {
  tenant: Tenant;
  store: ObjectStore;
  quota: Quota;
}

/** Maps tokens to tenants' accounts. It rereads the data folder at most twice a second. */
export class Accounts {
  readonly #data: string;
  readonly #folder: FolderStore;
  readonly #storage: Storage;
  readonly #givenHash: string | undefined;
  /** By hash. Each file is read once, when its token is first shown. */
  #issued = new Map<string, Grant | undefined>();
  readonly #fileTokenHash = recent(SETTINGS_MAX_AGE_MS, () => this.#rereadTokens());
  readonly #accountReaders = new Map<string, () => Promise<Account | undefined>>();

  /** A `givenToken` stands in for the one in the token file. */
  constructor(data: string, storage: Storage, givenToken?: string) {
    this.#data = data;
    this.#folder = new FolderStore(data);
    this.#storage = storage;
    this.#givenHash = givenToken && hashToken(givenToken);
  }

  /** From now on, a data folder that has lost its marker counts as missing. */
  async open(): Promise<void> {
    await this.checkPresent();
    // One tenant's broken folder must not keep the others out. Its requests will say why.
    const accounts = await this.all();
    for (const { store } of accounts) await store.prepare().catch(() => {});
    // A head start on the count that each tenant's first put would wait for.
    const limited = accounts.filter(({ quota }) => quota.limit !== undefined);
    void pLimit(1).map(limited, ({ quota }) => quota.usedBytes().catch(() => {}));
  }

  checkPresent(): Promise<void> {
    return this.#folder.checkPresent();
  }

  /** Only hashes are compared, so the time that this takes tells nothing of any token. */
  async identify(authorization: string | undefined): Promise<Grant | undefined> {
    const token = offeredToken(authorization);
    if (token === undefined) return undefined;
    const hash = hashToken(token);
    if (hash === this.#givenHash) return ownersGrant(GIVEN_TOKEN_ID);
    if (hash === (await this.#fileTokenHash())) return ownersGrant(FILE_TOKEN_ID);
    const issued = this.#issued;
    if (issued.has(hash) && !issued.get(hash)) {
      issued.set(hash, await onDisk('not-readable', () => readGrant(this.#data, hash)));
    }
    return issued.get(hash);
  }

  async of({ tenant }: Grant): Promise<Account> {
    if (!tenant) throw new Refusal('bad-token');
    const account = await this.#account(tenant.name);
    // Removing a tenant revokes its tokens first, so this is a folder that has gone missing.
    if (!account) throw new Refusal('folder-missing');
    if (account.tenant.id !== tenant.id) throw new Refusal('bad-token');
    return account;
  }

  /** Leaves out those whose settings cannot be read. */
  async all(): Promise<Account[]> {
    const names = await tenantNames(this.#data).catch(() => []);
    const accounts = await pLimit(ACCOUNTS_AT_ONCE).map(names, (name) =>
      this.#account(name).catch(() => undefined),
    );
    return accounts.filter((account) => account !== undefined);
  }

  #account(name: string): Promise<Account | undefined> {
    return getOrAdd(this.#accountReaders, name, () => this.#newAccountReader(name))();
  }

  #newAccountReader(name: string): () => Promise<Account | undefined> {
    let account: Account | undefined;
    return recent(SETTINGS_MAX_AGE_MS, async () => {
      const tenant = await onDisk('not-readable', () => findTenant(this.#data, name));
      if (!tenant) return undefined;
      // The default tenant needs no file, so a missing disk would look like a lifted quota.
      if (tenant.quota !== account?.tenant.quota) await this.checkPresent();
      if (account?.tenant.id !== tenant.id) {
        const store = this.#storage.storeOf(name);
        account = { tenant, store, quota: new Quota(store) };
      }
      account.tenant = tenant;
      account.quota.limit = tenant.quota;
      return account;
    });
  }

  async #rereadTokens(): Promise<string | undefined> {
    const [hashes, fileToken] = await onDisk('not-readable', () =>
      Promise.all([
        issuedHashes(this.#data),
        this.#givenHash ? undefined : readFileToken(this.#data),
      ]),
    );
    // A missing disk has not revoked anything.
    if (hashes.length === 0 && fileToken === undefined) await this.checkPresent();
    this.#issued = new Map(hashes.map((hash) => [hash, this.#issued.get(hash)]));
    return fileToken && hashToken(fileToken);
  }
}
