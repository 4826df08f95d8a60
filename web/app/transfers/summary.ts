import { formatDuration } from '../../engine/index.ts';
import { isOver, type TransferView } from './transfer.ts';

/** All transfers at a glance, which is what a collapsed panel shows. */
export interface Summary {
  /** Such as "1 running · 2 waiting · 40% · 3 min left". */
  text: string;
  /** From 0 to 1. Undefined when nothing is unfinished. */
  fraction: number | undefined;
  unfinished: number;
  isAllPaused: boolean;
  needsAttention: boolean;
}

const WORDS = [
  'running',
  'waiting',
  'paused',
  'held up',
  'failed',
  'incomplete',
  'cancelled',
  'done',
] as const;
type Word = (typeof WORDS)[number];

/** `listed` are counted, and `batch` make up the progress. */
export function summarise(listed: TransferView[], batch: TransferView[]): Summary {
  const words = listed.map(wordFor);
  const parts = WORDS.flatMap((word) => {
    const amount = words.filter((it) => it === word).length;
    return amount > 0 ? `${amount} ${word}` : [];
  });
  const unfinished = listed.filter(({ phase }) => !isOver(phase));
  const counted = batch.filter(({ phase }) => phase === 'done' || !isOver(phase));
  const total = counted.reduce((sum, it) => sum + it.totalBytes, 0);
  const left = unfinished.reduce((sum, it) => sum + it.totalBytes - it.doneBytes, 0);
  const fraction = total > 0 ? 1 - left / total : 0;
  const speed = unfinished.reduce((sum, it) => sum + (it.bytesPerSecond ?? 0), 0);
  if (unfinished.length > 0 && total > 0) parts.push(`${Math.floor(100 * fraction)}%`);
  if (speed > 0 && !words.includes('paused')) parts.push(`${formatDuration(left / speed)} left`);
  return {
    text: parts.join(' · '),
    fraction: unfinished.length > 0 ? fraction : undefined,
    unfinished: unfinished.length,
    isAllPaused:
      words.includes('paused') && !words.some((it) => it === 'running' || it === 'held up'),
    needsAttention: words.some((it) => it === 'held up' || it === 'failed' || it === 'incomplete'),
  };
}

function wordFor({ phase, pause, skipped = [], missing }: TransferView): Word {
  if (phase === 'queued') return 'waiting';
  if (phase === 'done') return skipped.length > 0 || missing ? 'incomplete' : 'done';
  if (phase === 'paused' || phase === 'failed' || phase === 'cancelled') return phase;
  return pause ? 'held up' : 'running';
}
