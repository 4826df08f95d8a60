import { Stamps } from '../files/index.ts';
import type { Coding } from '../schemes/index.ts';
import type { Source } from '../transfer/index.ts';
import { Comparer, type Comparison, type ComparisonParts } from './comparison.ts';
import { UploadControls } from './controls.ts';
import type { UploadOptions } from './upload.ts';

/** What an upload would do with one source. */
export interface Preview {
  source: Source;
  state: Comparison['state'];
  /** Why it is refused. */
  cause?: string | undefined;
}

export async function* previewUpload(
  parts: ComparisonParts,
  sources: readonly Source[],
  coding: Coding,
  { alwaysCurrent = false, ...options }: UploadOptions,
  signal: AbortSignal,
): AsyncGenerator<Preview> {
  const { threshold } = new UploadControls(coding, options.threshold);
  const settings = { coding, threshold, alwaysCurrent, resumed: new Set<string>(), signal };
  await parts.catalog.syncIfStale(signal);
  const comparer = new Comparer(parts, { ...settings, stamps: new Stamps(parts) });
  for await (const it of comparer.compare(sources))
    yield { source: it.source, state: it.state, cause: 'cause' in it ? it.cause : undefined };
}
