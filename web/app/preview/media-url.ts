import type { ReadableFile } from '../../platform/readable-file.ts';
import { comeUnderControl } from '../../platform/service-workers.ts';
import type { RangeAsk, RangeReply } from '../../platform/workers/service/protocol.ts';
import { MediaFeed, type Player } from './media-feed.ts';
import { memoryUrl } from './memory-url.ts';
import { checkSize, type ViewerProps } from './viewer.ts';

const MOST_BYTES_IN_MEMORY = 250_000_000;

/** By address. The service worker keeps none, so one that is not here is dead. */
const answerers = new Map<string, (ask: RangeAsk) => Promise<RangeReply>>();

/** An address that only this page can play the file from, and only until the signal aborts. */
export async function mediaUrl(
  { file, type, onError }: Omit<ViewerProps, 'onDownload'>,
  player: Player,
  signal: AbortSignal,
): Promise<string> {
  if (!(await comeUnderControl())) return wholeInMemory(file, type, signal);
  signal.throwIfAborted();
  navigator.serviceWorker.addEventListener('message', answerWorker);
  const url = new URL(`preview/${crypto.randomUUID()}`, document.baseURI).href;
  const feed = new MediaFeed(file, player);
  answerers.set(url, async (ask) => {
    try {
      return { type, size: file.size, bytes: await feed.answer(ask, signal) };
    } catch (error) {
      if (signal.aborted) return 'gone';
      // The player would only say that something went wrong.
      onError(error);
      return 'failed';
    }
  });
  signal.addEventListener('abort', () => answerers.delete(url));
  return url;
}

async function answerWorker({ data, ports: [port] }: MessageEvent<RangeAsk>): Promise<void> {
  if (!port) return;
  const reply = (await answerers.get(data.mediaUrl)?.(data)) ?? 'gone';
  port.postMessage(reply, typeof reply === 'string' ? [] : [reply.bytes.buffer]);
}

function wholeInMemory(file: ReadableFile, type: string, signal: AbortSignal): Promise<string> {
  checkSize(file, MOST_BYTES_IN_MEMORY, 'In a window without service workers, audio and video');
  return memoryUrl(file, type, signal);
}
