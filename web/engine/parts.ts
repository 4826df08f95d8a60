import type { Catalog } from './catalog/catalog.ts';
import { SnapshotMaker } from './catalog/snapshot-maker.ts';
import { Totaller } from './files/totals.ts';
import { LinkCopies } from './links/link-copies.ts';
import type { VaultKeys } from './membership/keys.ts';
import type { Membership } from './membership/membership.ts';
import type { Session } from './membership/session.ts';
import type { Cache } from './platform.ts';
import { Findings } from './repair/findings.ts';
import { Inventory } from './repair/inventory.ts';
import { type MaintenanceOptions, MaintenanceRun } from './repair/run.ts';
import type { TransferContext } from './transfer/context.ts';
import { Budget } from './util/budget.ts';

/** What the parts of one open vault share. */
export class VaultParts {
  readonly session: Session;
  readonly membership: Membership;
  readonly keys: VaultKeys;
  readonly cache: Cache;
  readonly context: TransferContext;
  readonly catalog: Catalog;
  readonly snapshots: SnapshotMaker;
  readonly findings: Findings;
  readonly inventory: Inventory;
  readonly links: LinkCopies;
  readonly totals: Totaller;
  /** Changes to the tree take turns, so that each sees what the one before it did. */
  readonly edits = new Budget(1);
  readonly #maintenance = new Budget(1);

  constructor(
    session: Session,
    membership: Membership,
    cache: Cache,
    context: TransferContext,
    catalog: Catalog,
  ) {
    this.session = session;
    this.membership = membership;
    this.keys = membership.keys;
    this.cache = cache;
    this.context = context;
    this.catalog = catalog;
    this.snapshots = new SnapshotMaker(catalog, () => membership.config.k);
    this.findings = new Findings(cache, membership.keys, () => session.changes.emit('health'));
    session.onDamage = (pack) => this.findings.reportDamage(pack);
    this.inventory = new Inventory(this);
    this.links = new LinkCopies(this);
    this.totals = new Totaller(this);
  }

  /** Verifying, repairing and changing the providers or the passphrase take turns. */
  maintenance<Result>(
    options: MaintenanceOptions,
    task: (run: MaintenanceRun) => Promise<Result>,
  ): Promise<Result> {
    return this.session
      .run(options.signal, (signal) =>
        this.#maintenance.run(1, signal, () =>
          task(new MaintenanceRun(signal, options.onProgress)),
        ),
      )
      .finally(() => {
        this.inventory.expire();
        this.context.trim();
      });
  }
}
