import { setTimeout as sleep } from 'node:timers/promises';
import { isAnyFolderBusy } from '../platform/folder-queue.ts';
import { letSignalsKill } from './interruption.ts';
import { flushNotes, warn } from './output.ts';

/** How long a call to a folder may outlast the command before it counts as hung. */
const HUNG_AFTER_MS = 5000;
const POLL_MS = 10;

/**
 * Explicit, because idle connections would keep the process alive for seconds more.
 *
 * `process.exit` waits for every file operation, and hears no signal meanwhile. So it is called
 * only once none is left that may be hung.
 */
export async function exit(code: number, interruption: AbortSignal): Promise<never> {
  await flushNotes();
  const deadline = performance.now() + HUNG_AFTER_MS;
  while (isAnyFolderBusy() || (interruption.aborted && isAnyFileBusy())) {
    // After a signal, `watchForInterruption` ends the process with that.
    if (performance.now() > deadline && !interruption.aborted) await leaveHungCalls(code);
    await sleep(POLL_MS);
  }
  letSignalsKill();
  process.exit(code);
}

function isAnyFileBusy(): boolean {
  return process.getActiveResourcesInfo().some((resource) => resource.startsWith('FSReq'));
}

/** Replacing the program ends its threads and keeps the exit code. Node can do that from 22.15. */
async function leaveHungCalls(code: number): Promise<void> {
  if ('execve' in process && typeof process.execve === 'function' && process.platform !== 'win32') {
    process.removeAllListeners('warning');
    process.execve(process.execPath, [process.execPath, '-e', `process.exit(${code})`], {});
  }
  const outcome = code === 0 ? 'succeeded' : 'failed';
  warn(`The command ${outcome}, but a disk still hangs, so Strew can only end by killing itself.`);
  await flushNotes();
  process.kill(process.pid, 'SIGKILL');
}
