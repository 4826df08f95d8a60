// Files from the system's share sheet. They wait in memory only, since storage would hold them unsealed.

import { BASE, type FetchEvent } from './scope.ts';

/** A browser ends a worker's event after five minutes. */
const WAIT_MS = 240_000;

const waiting = new Map<string, { files: File[]; release(): void }>();

/** Answers with the app's page, and stays alive until that has fetched the files. */
export async function receiveShare(event: FetchEvent): Promise<Response> {
  const id = crypto.randomUUID();
  const form = await event.request.formData().catch(() => undefined);
  const files = form?.getAll('files').filter((it) => it instanceof File) ?? [];
  const taken = new Promise<void>((release) => {
    waiting.set(id, { files, release });
    setTimeout(release, WAIT_MS);
  });
  event.waitUntil(taken.then(() => waiting.delete(id)));
  return Response.redirect(`${BASE}?shared=${id}`, 303);
}

export function handOverShare(id: string, port: MessagePort | undefined): void {
  const share = waiting.get(id);
  port?.postMessage(share?.files ?? []);
  share?.release();
}
