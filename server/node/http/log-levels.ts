export const LOG_LEVELS = ['off', 'problems', 'requests'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
