export const ACCESS_LEVELS = ['read', 'append', 'full', 'metrics'] as const;
export type Access = (typeof ACCESS_LEVELS)[number];

export type Action = 'read' | 'put' | 'delete' | 'metrics';

export const LEVELS: Record<Access, { allows: readonly Action[]; inWords: string }> = {
  read: { allows: ['read'], inWords: 'it is read-only' },
  append: { allows: ['read', 'put'], inWords: 'it is append-only' },
  full: { allows: ['read', 'put', 'delete'], inWords: 'it is for storage only' },
  metrics: { allows: ['metrics'], inWords: 'it is for metrics only' },
};
