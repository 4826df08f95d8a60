import type { Disturbance } from './measure/load.ts';

// These go into a report's notes, so every export carries them.

export const PARTIAL_NOTE = 'The run stopped early, so these results are partial.';
export const LOOPBACK_NOTE =
  'The providers were reached on this computer (loopback), not over your connection. Set your own bandwidth to see what that would give.';
export const DISTURBANCE_NOTES: Record<Disturbance, string> = {
  busy: 'Other programs kept this device busy, so its speeds are too low. Close them and test again.',
  throttled:
    'This device was slowed down, perhaps by heat or to save power, so its speeds are too low. Test again when it is cool and plugged in.',
};
