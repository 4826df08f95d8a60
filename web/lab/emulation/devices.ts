import type { CoreBuild } from '../../engine/core/index.ts';

export const DEVICE_IDS = ['this-device', 'desktop', 'laptop', 'phone', 'low-end-phone'] as const;
export type DeviceId = (typeof DEVICE_IDS)[number];

/** How the coding workers run. The page's own thread and the network stack are never slowed. */
export interface WorkerSetUp {
  workers: number;
  build: CoreBuild;
  /** Every job takes this many times as long as it would on this device. */
  slowdown: number;
}

export interface DeviceClass {
  label: string;
  /** Undefined for this device as it is. */
  emulation: WorkerSetUp | undefined;
}

export const DEVICE_CLASSES: Record<DeviceId, DeviceClass> = {
  'this-device': { label: 'This device', emulation: undefined },
  desktop: { label: 'Desktop', emulation: { workers: 3, build: 'relaxed-simd', slowdown: 1 } },
  laptop: { label: 'Old laptop', emulation: { workers: 2, build: 'relaxed-simd', slowdown: 3 } },
  phone: { label: 'Phone', emulation: { workers: 2, build: 'simd', slowdown: 8 } },
  'low-end-phone': {
    label: 'Low-end phone',
    emulation: { workers: 1, build: 'scalar', slowdown: 10 },
  },
};
