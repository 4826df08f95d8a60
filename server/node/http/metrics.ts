import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Accounts } from '../access/accounts.ts';
import type { Deduplicator } from '../dedup/deduplicator.ts';
import { diskSpace } from '../util/headroom.ts';
import type { FinishedExchange } from './traffic.ts';

const SECONDS_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60];

/** Started by the first scrape, because its monitors cost a little and never stop. */
let processRegistry: Registry | undefined;

interface Watched {
  data: string;
  accounts: Accounts;
  deduplicator: Deduplicator;
}

/** One node's figures, in Prometheus's text format. No label takes its value from a request. */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  readonly #registry = new Registry();
  readonly #requests = this.#counter('requests_total', 'Finished requests.', [
    'route',
    'status',
    'tenant',
  ]);
  readonly #refusals = this.#counter('refusals_total', 'Refused requests.', ['error']);
  readonly #stored = this.#counter('stored_bytes_total', 'Bytes of objects put.', ['tenant']);
  readonly #served = this.#counter('served_bytes_total', 'Bytes of objects read.', ['tenant']);
  readonly #seconds = new Histogram({
    name: 'strew_request_duration_seconds',
    help: 'From the headers of a request to the end of its reply.',
    labelNames: ['route'],
    buckets: SECONDS_BUCKETS,
    registers: [this.#registry],
  });
  readonly #inFlight = this.#gauge('requests_in_flight', 'Requests under way.');
  readonly #used = this.#gauge('tenant_used_bytes', 'Usage of a tenant with a quota.', ['tenant']);
  readonly #quota = this.#gauge('tenant_quota_bytes', 'The quota of a tenant.', ['tenant']);
  readonly #diskFree = this.#gauge('disk_free_bytes', 'Free space on the data folder’s disk.');
  readonly #diskSize = this.#gauge('disk_size_bytes', 'The size of that disk.');
  readonly #logical = this.#gauge('shared_logical_bytes', 'Deduplicated spans, as put.', [
    'tenant',
  ]);
  readonly #physical = this.#gauge('shared_physical_bytes', 'The same, as stored.', ['tenant']);

  exchange(exchange: FinishedExchange): void {
    const { route, status, refusal, bytesIn, bytesOut } = exchange;
    const tenant = exchange.grant?.tenant?.name ?? '';
    this.#requests.inc({ route, status, tenant });
    this.#seconds.observe({ route }, exchange.milliseconds / 1000);
    if (refusal) this.#refusals.inc({ error: refusal.refusal });
    if (bytesIn) this.#stored.inc({ tenant }, bytesIn);
    if (bytesOut) this.#served.inc({ tenant }, bytesOut);
  }

  /** A figure that cannot be had now is left out, so that a failing disk hides no other. */
  async scrape({ data, accounts, deduplicator }: Watched, inFlight: number): Promise<string> {
    if (!processRegistry) {
      processRegistry = new Registry();
      collectDefaultMetrics({ register: processRegistry });
    }
    const usages = await Promise.all(
      (await accounts.all())
        .filter(({ tenant }) => tenant.quota !== undefined)
        .map(async ({ tenant, quota }) => ({
          tenant,
          used: await quota.usedBytes().catch(() => undefined),
        })),
    );
    const disk = await diskSpace(data).catch(() => undefined);
    const shared = await deduplicator.usage();
    for (const gauge of [this.#used, this.#quota, this.#logical, this.#physical]) gauge.reset();
    for (const { tenant, referencedBytes, apportionedBytes } of shared?.tenants ?? []) {
      this.#logical.set({ tenant }, referencedBytes);
      this.#physical.set({ tenant }, apportionedBytes);
    }
    if (shared) this.#physical.set({ tenant: '' }, shared.unreferencedBytes);
    for (const { tenant, used } of usages) {
      this.#quota.set({ tenant: tenant.name }, tenant.quota ?? 0);
      if (used !== undefined) this.#used.set({ tenant: tenant.name }, used);
    }
    // Without labels, `reset` would leave a 0, which reads as a full disk.
    for (const gauge of [this.#diskFree, this.#diskSize]) gauge.remove();
    if (disk) {
      this.#diskFree.set(disk.free);
      this.#diskSize.set(disk.total);
    }
    this.#inFlight.set(inFlight);
    return Registry.merge([this.#registry, processRegistry]).metrics();
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `strew_${name}`, help, labelNames, registers: [this.#registry] });
  }

  #gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `strew_${name}`, help, labelNames, registers: [this.#registry] });
  }
}
