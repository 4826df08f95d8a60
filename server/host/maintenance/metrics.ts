import { Counter, Gauge, Registry } from 'prom-client';
import { ALERT_KINDS } from '../../../web/host-protocol.ts';
import type { Maintainer } from './maintainer.ts';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** For Prometheus. A figure that is not known is left out, so that none is ever out of date. */
export function metricsOf({
  condition,
  lookedAt,
  repairedPacks,
  status,
}: Maintainer): Promise<string> {
  const registry = new Registry();
  const named = (name: string, help: string, ...labelNames: string[]) => ({
    name: `strew_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const gauge = (name: string, help: string, value: number | undefined): void => {
    if (value !== undefined) new Gauge(named(name, help)).set(value);
  };
  const time = (name: string, help: string, ms: number | undefined): void =>
    gauge(`last_${name}_timestamp_seconds`, help, ms && ms / 1000);

  const alerts = new Gauge(named('alert', '1 while an alert of this kind stands.', 'kind'));
  for (const kind of ALERT_KINDS) {
    alerts.set({ kind }, Number(status.alerts.some((it) => it.kind === kind)));
  }
  gauge('survives', 'Further providers that the vault can lose.', condition?.report.survives);
  time('look', 'When the providers were last listed.', lookedAt);
  time('check', 'When any device last verified the vault.', condition?.last?.time);
  time('full_check', 'When everything had last been read.', condition?.last?.fullTime);
  const sound = new Gauge(
    named('provider_sound', '1 if it answers and lacks nothing.', 'provider'),
  );
  for (const { label, verdict } of condition?.report.providers ?? []) {
    sound.set({ provider: label }, Number(verdict === 'sound'));
  }
  new Counter(named('repaired_packs_total', 'Packs that were put back.')).inc(repairedPacks);
  return registry.metrics();
}
