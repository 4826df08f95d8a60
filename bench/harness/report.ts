import { mkdir, writeFile } from 'node:fs/promises';
import { arch, cpus, platform, totalmem } from 'node:os';
import { dirname } from 'node:path';
import type { Browser } from '@playwright/test';

export interface Result {
  name: string;
  parameters: Record<string, string | number | boolean>;
  value: number;
  unit: string;
  /** The interquartile range of the samples as a fraction of `value`; 0 for a single sample. */
  spread: number;
}

export interface Measurements {
  results: Result[];
  ratios: Record<string, number>;
}

export interface Report extends Measurements {
  environment: Record<string, string | number | boolean>;
}

export function combine(parts: readonly Measurements[]): Measurements {
  return {
    results: parts.flatMap(({ results }) => results),
    ratios: Object.assign({}, ...parts.map(({ ratios }) => ratios)),
  };
}

export function describeEnvironment(browser: Browser, quick: boolean): Report['environment'] {
  return {
    date: new Date().toISOString(),
    quick,
    processor: cpus()[0]?.model ?? 'unknown',
    cores: cpus().length,
    memoryBytes: totalmem(),
    system: `${platform()} ${arch()}`,
    node: process.versions.node,
    browser: `Chromium ${browser.version()}`,
  };
}

export async function writeOutput(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
  console.log(`Wrote ${path}`);
}

/** A figure that is counted, and so has no spread. */
export function exactly(
  name: string,
  parameters: Result['parameters'],
  value: number,
  unit: string,
): Result {
  return { name, parameters, value, unit, spread: 0 };
}
