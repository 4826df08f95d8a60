import type { CoreBuild } from '../../engine/core/index.ts';
import type { LabReport } from '../report.ts';

/** The first match counts: Edge also calls itself Chrome, and Chrome also Safari. */
const BROWSERS = {
  Edge: /Edg\w*\//,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrom|CriOS/,
  Safari: /Safari/,
};
const SYSTEMS = {
  Android: /Android/,
  iOS: /iPhone|iPad/,
  Windows: /Windows/,
  macOS: /Mac OS/,
  Linux: /Linux|CrOS/,
};

export function describeEnvironment(build: CoreBuild): LabReport['environment'] {
  const { userAgent, hardwareConcurrency } = navigator;
  const nameIn = (names: Record<string, RegExp>): string | undefined =>
    Object.entries(names).find(([, pattern]) => pattern.test(userAgent))?.[0];
  return {
    name: `${nameIn(BROWSERS) ?? 'A browser'} on ${nameIn(SYSTEMS) ?? 'this device'}`,
    date: new Date().toISOString(),
    userAgent: userAgent.slice(0, 500),
    cores: hardwareConcurrency || 1,
    build,
  };
}
