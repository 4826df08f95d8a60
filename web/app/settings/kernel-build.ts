import { createContext } from 'react';
import type { CoreBuild } from '../../engine/index.ts';
import { useProvided } from '../state/context.ts';

/** The build of the WebAssembly core that this browser has loaded. */
export const KernelBuildContext = createContext<CoreBuild | undefined>(undefined);
export const useKernelBuild = (): CoreBuild => useProvided(KernelBuildContext);
