import type { MaintenanceProgress } from '../../web/engine/index.ts';
import { STAGE_LABELS } from '../../web/engine/index.ts';
import { keepHeapSmall } from './heap.ts';
import { describeProgress, withStatus } from './progress.ts';

export function withMaintenanceProgress<Result>(
  task: (onProgress: (progress: MaintenanceProgress) => void) => Promise<Result>,
): Promise<Result> {
  keepHeapSmall();
  let startedAt = 0;
  return withStatus((show) =>
    task((progress) => {
      const { stage, doneBytes, totalBytes } = progress;
      if (doneBytes === 0) startedAt = performance.now();
      if (totalBytes === 0) return show(0, STAGE_LABELS[stage]);
      const speed = (1000 * doneBytes) / Math.max(1, performance.now() - startedAt);
      show(doneBytes / totalBytes, `${STAGE_LABELS[stage]}: ${describeProgress(progress, speed)}`);
    }),
  );
}
