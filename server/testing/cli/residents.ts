import { type ChildProcess, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { childEnv } from '../node-process.ts';

export interface Invocation {
  args: string[];
  folder: string;
  env: NodeJS.ProcessEnv;
}

export interface RawOutcome {
  code: number | null;
  stdout: Buffer;
  stderr: Buffer;
}

/** A resident writes this to both streams after each command. */
const END_MARK = Buffer.from(randomUUID());

/** The oldest, which is the quickest, comes first. */
const residents = new Set<ChildProcess>();
const busy = new WeakSet<ChildProcess>();

/** Runs a command in a process that earlier commands have warmed up. See resident.mjs. */
export async function runInResident(invocation: Invocation): Promise<RawOutcome> {
  const resident = [...residents].find((it) => !busy.has(it)) ?? startResident();
  busy.add(resident);
  let isRunning = true;
  onTestFinished(() => void (isRunning && resident.kill('SIGKILL')));

  const listening = new AbortController();
  const { signal } = listening;
  resident.send(invocation);
  const [[code], stdout, stderr] = await Promise.all([
    Promise.race(['message', 'exit'].map((event) => once(resident, event, { signal }))),
    readToEndMark(resident.stdout as Socket),
    readToEndMark(resident.stderr as Socket),
  ]);
  listening.abort();
  isRunning = false;
  busy.delete(resident);
  return { code, stdout, stderr };
}

/** It ends with this process, when their channel closes. */
function startResident(): ChildProcess {
  const resident = fork(new URL('resident.mjs', import.meta.url), [END_MARK.toString()], {
    // As server/bin/strew.js sets it.
    env: { ...childEnv(), UV_THREADPOOL_SIZE: '32' },
    execArgv: [],
    silent: true,
  });
  residents.add(resident);
  return resident.once('exit', () => residents.delete(resident));
}

/** Or to the stream's end, if the resident exits. */
function readToEndMark(stream: Socket): Promise<Buffer> {
  const parts: Buffer[] = [];
  return new Promise((resolve) => {
    const finish = (end?: number): void => {
      stream.off('data', take).off('end', finish);
      resolve(Buffer.concat(parts).subarray(0, end));
    };
    const take = (part: Buffer): void => {
      parts.push(part);
      const tail = Buffer.concat(parts.slice(-2)).subarray(-END_MARK.length);
      if (tail.equals(END_MARK)) finish(-END_MARK.length);
    };
    stream.on('data', take).on('end', finish);
  });
}
