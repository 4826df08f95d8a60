import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 30_000;

export interface ServerProcess {
  /** HOST:PORT */
  address: string;
  stop(): Promise<void>;
}

/** Starts a server, and waits until it listens at `address`. */
export async function startServer(
  program: string,
  args: string[],
  address: string,
  env: Record<string, string> = {},
): Promise<ServerProcess> {
  const server = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
    // Apache stops by sending a signal to its whole process group.
    detached: true,
  });
  let log = '';
  server.stderr.on('data', (text) => {
    log = `${log}${text}`.slice(-2000);
  });
  const exited = once(server, 'exit');
  const isRunning = (): boolean => server.exitCode === null && server.signalCode === null;
  const kill = (): void => void (isRunning() && process.kill(-(server.pid as number), 'SIGKILL'));
  process.once('exit', kill);
  const stop = async (): Promise<void> => {
    process.off('exit', kill);
    kill();
    await exited;
  };
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!(await listens(address))) {
    if (!isRunning() || performance.now() > deadline) {
      await stop();
      throw new Error(`${program} did not start. ${log}`);
    }
    await sleep(25);
  }
  return { address, stop };
}

async function listens(address: string): Promise<boolean> {
  const [host, port] = address.split(':');
  const socket = connect(Number(port), host);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
