import type { S3Config } from '../../../web/engine/providers/index.ts';
import { S3Provider } from '../../../web/engine/providers/index.ts';
import { Budget, BufferPool, MIB } from '../../../web/engine/util/index.ts';
import type { ObjectStore, Storage } from '../objects/object-store.ts';
import { DEFAULT_TENANT, TENANTS_FOLDER, tenantFolder } from '../objects/tenant-folders.ts';
import { recent } from '../util/recent.ts';
import { askBucket } from './bucket-call.ts';
import { BucketStore, type UploadMemory } from './bucket-store.ts';

const UPLOAD_MEMORY_BYTES = 64 * MIB;
/** Anyone may ask for the node's health, and a service charges for each listing. */
const HEALTH_MAX_AGE_MS = 10_000;

/** All tenants in one bucket, each below the path that it would have in a data folder. */
export class BucketStorage implements Storage {
  readonly #data: string;
  readonly #config: S3Config;
  readonly #maxObjectBytes: number | undefined;
  readonly #memory: UploadMemory = {
    budget: new Budget(UPLOAD_MEMORY_BYTES),
    buffers: new BufferPool(UPLOAD_MEMORY_BYTES),
  };
  readonly #recentFailure: () => Promise<unknown>;

  constructor(data: string, config: S3Config, maxObjectBytes?: number) {
    this.#data = data;
    this.#config = config;
    this.#maxObjectBytes = maxObjectBytes;
    const bucket = new S3Provider(config);
    this.#recentFailure = recent(HEALTH_MAX_AGE_MS, () =>
      askBucket((options) => bucket.list('roots', undefined, options)).then(
        () => undefined,
        (error) => error,
      ),
    );
  }

  storeOf(tenant: string): ObjectStore {
    const folder = tenantFolder(this.#data, tenant);
    const path = tenant === DEFAULT_TENANT ? [] : [TENANTS_FOLDER, tenant];
    const prefix = [this.#config.prefix, ...path].filter(Boolean).join('/');
    const bucket = new S3Provider({ ...this.#config, prefix });
    return new BucketStore(bucket, folder, this.#memory, this.#maxObjectBytes);
  }

  async checkHealth(): Promise<void> {
    const failure = await this.#recentFailure();
    if (failure) throw failure;
  }
}
