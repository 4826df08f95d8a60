import type { Browser } from '@playwright/test';
import type { Measurements } from './report.ts';

export interface SuiteContext {
  /** Fewer and shorter runs: shows that the suite works, but gives rough figures. */
  quick: boolean;
  /** Closed by the harness. */
  browser: Browser;
}

export interface Suite {
  /** One line, for the usage text. */
  summary: string;
  /** The least that each ratio should be. */
  targets: Record<string, number>;
  run(context: SuiteContext): Promise<Measurements>;
}
