import type { Browser } from '@playwright/test';
import type { Measurements } from './report.ts';

export interface SuiteContext {
  /** Fewer and shorter runs: shows that the suite works, but gives rough figures. */
  quick: boolean;
  /** Closed by the harness. */
  browser: Browser;
  /** Writes a further file beside the JSON report, with `ending` in place of its ".json". */
  attach(ending: string, text: string): Promise<void>;
}

/** A plain number is the least that a ratio should be. */
export type Target = number | { atMost: number };

export interface Suite {
  /** One line, for the usage text. */
  summary: string;
  targets: Record<string, Target>;
  run(context: SuiteContext): Promise<Measurements>;
}
