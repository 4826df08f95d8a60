import { expose } from 'comlink';
import type { CoreBuild } from '../../engine/core/index.ts';
import { loadCore } from '../../engine/core/index.ts';
import { createCoder } from '../../engine/transfer/index.ts';

// The page names each worker after the build to load, which is known before any message arrives.
expose(createCoder(loadCore(self.name as CoreBuild)));
