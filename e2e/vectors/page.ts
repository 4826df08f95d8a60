import type { CoreBuild } from '../../web/engine/core/core.ts';
import { loadCore } from '../../web/engine/core/load.ts';
import { type Outcomes, runVector } from '../../web/testing/vectors/run.ts';
import type { Vector } from '../../web/testing/vectors/vector.ts';

declare global {
  var runVectorOn: (build: CoreBuild, vector: Vector) => Promise<Outcomes>;
}

globalThis.runVectorOn = async (build, vector) => runVector(await loadCore(build), vector);
