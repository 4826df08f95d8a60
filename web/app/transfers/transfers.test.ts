import { setImmediate as settle } from 'node:timers/promises';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { type Progress, Transfer } from './transfer.ts';
import { Transfers } from './transfers.ts';

/** Takes 100 bytes, and ends when the test says so. */
class Job extends Transfer {
  readonly direction = 'down';
  readonly title = 'job';
  doneBytes = 0;
  end = (_error?: Error): void => {};

  protected async perform(signal: AbortSignal): Promise<void> {
    this.joinQueue();
    this.sample('running');
    await this.turn.untilRunning(signal);
    await new Promise<void>((resolve, reject) => {
      this.end = (error) => (error ? reject(error) : resolve());
      signal.addEventListener('abort', () => reject(signal.reason));
    });
  }

  protected progress(): Progress {
    return { totalBytes: 100, doneBytes: this.doneBytes, providers: [] };
  }
}

let tab: EventTarget;
const warnsOnLeaving = (): boolean =>
  !tab.dispatchEvent(new Event('beforeunload', { cancelable: true }));

beforeEach(() => {
  tab = new EventTarget();
  vi.stubGlobal('addEventListener', tab.addEventListener.bind(tab));
  vi.stubGlobal('removeEventListener', tab.removeEventListener.bind(tab));
  vi.stubGlobal('navigator', {});
  return () => vi.unstubAllGlobals();
});

async function startJobs(count: number) {
  const transfers = new Transfers();
  const jobs: Job[] = [];
  for (let i = 0; i < count; i++) transfers.start(() => jobs[jobs.push(new Job()) - 1] as Job);
  onTestFinished(() => expect(transfers.isBusy).toBe(false));
  const phases = async (): Promise<string> => {
    await settle();
    return jobs.map(({ phase }) => phase).join(' ');
  };
  await settle();
  return { transfers, jobs: jobs as [Job, Job, Job, Job], phases };
}

test('two run, the rest wait in order, and a paused one makes way but keeps its place', async () => {
  const { transfers, jobs, phases } = await startJobs(4);
  expect(await phases()).toBe('running running queued queued');
  jobs[0].setPaused(true);
  expect(await phases()).toBe('paused running running queued');
  jobs[0].setPaused(false);
  expect(await phases()).toBe('queued running running queued');
  jobs[1].end();
  expect(await phases()).toBe('running done running queued');
  transfers.pauseAll();
  expect(await phases()).toBe('paused done paused paused');
  expect(transfers.summary.get()).toMatchObject({
    text: '3 paused · 1 done · 25%',
    isAllPaused: true,
  });
  transfers.resumeAll();
  expect(await phases()).toBe('running done running queued');
  expect(warnsOnLeaving()).toBe(true);
  transfers.cancelAll();
  expect(await phases()).toBe('cancelled done cancelled cancelled');
  expect(warnsOnLeaving()).toBe(false);
});

test('a failure frees its place and can be tried again, and clearing keeps the progress', async () => {
  const { transfers, jobs, phases } = await startJobs(3);
  jobs[0].end(new Error('No.'));
  jobs[1].end();
  expect(await phases()).toBe('failed done running');
  jobs[2].doneBytes = 50;
  jobs[2].sample();
  expect(transfers.summary.get()).toMatchObject({ fraction: 0.75, needsAttention: true });
  transfers.list.get().at(-1)?.retry();
  transfers.clearFinished();
  expect(await phases()).toBe('failed done running running');
  expect(transfers.summary.get()).toMatchObject({ text: '2 running · 50%', needsAttention: false });
  transfers.cancelAll();
  await settle();
});

test('the screen stays on while any transfer moves, also after the tab was hidden', async () => {
  let held = 0;
  const request = async () => {
    held += 1;
    return { release: () => void --held };
  };
  vi.stubGlobal('navigator', { wakeLock: { request } });
  vi.stubGlobal('document', tab);
  const { transfers } = await startJobs(2);
  expect(held).toBe(1);
  tab.dispatchEvent(new Event('visibilitychange'));
  expect(held).toBe(2);
  transfers.pauseAll();
  await settle();
  expect(held).toBe(0);
  transfers.resumeAll();
  expect(held).toBe(1);
  transfers.cancelAll();
  await settle();
  expect(held).toBe(0);
});
