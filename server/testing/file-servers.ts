import { generateKeyPairSync } from 'node:crypto';
import { chmod, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { stopRclone } from '../platform/rclone/process.ts';
import { freeAddresses } from './free-addresses.ts';
import {
  type FileServer,
  RCLONE,
  serveWithRclone,
  startApache,
  startRcloneWebDav,
} from './webdav-servers.ts';

export { type FileServerPlace, LACKS_APACHE, LACKS_RCLONE } from './webdav-servers.ts';

/** "secret", as "rclone obscure" writes it. */
const OBSCURED_PASSWORD = 'DkZfpvd3r8ikFsLZeFqt8Lh07wB4Qw';

/** Real servers for one test file. Each starts when first asked for, and each call gives a new folder. */
export function fileServers() {
  const closers: (() => unknown)[] = [];
  afterAll(async () => {
    for (const close of closers.reverse()) await close();
  });
  const shared = <Server extends { close(): unknown }>(start: () => Promise<Server>) => {
    let starting: Promise<Server> | undefined;
    return () =>
      (starting ??= start().then((server) => {
        closers.push(server.close);
        return server;
      }));
  };
  const apache = shared(startApache);
  const rcloneWebDav = shared(startRcloneWebDav);
  const remotes = shared(setUpRemotes);
  return {
    apache: async () => (await apache()).createFolder(),
    rcloneWebDav: async () => (await rcloneWebDav()).createFolder(),
    rcloneLocal: async () => (await remotes()).createFolder('disk'),
    rcloneSftp: async () => (await remotes()).createFolder('box'),
    remotes,
  };
}

/** Gives this process an rclone with two remotes: "disk" is local, and "box" is SFTP over loopback. */
async function setUpRemotes() {
  const home = await mkdtemp(join(tmpdir(), 'strew-rclone-'));
  const files = join(home, 'files');
  await mkdir(files);
  const [address = ''] = await freeAddresses(1);
  const [host, port] = address.split(':');
  await writeFile(
    join(home, 'rclone.conf'),
    `[disk]\ntype = local\n[box]\ntype = sftp\nhost = ${host}\nport = ${port}\nuser = anna\n` +
      `pass = ${OBSCURED_PASSWORD}\nshell_type = none\n`,
  );
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(join(home, 'key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  const { PATH, RCLONE_CONFIG } = process.env;
  const env = {
    PATH: [dirname(RCLONE ?? ''), PATH].join(delimiter),
    RCLONE_CONFIG: join(home, 'rclone.conf'),
  };
  Object.assign(process.env, env);

  let sftp: Promise<FileServer> | undefined;
  const used: string[] = [];
  const login = ['--user=anna', '--pass=secret', `--key=${join(home, 'key')}`];
  const startSftp = () => (sftp ??= serveWithRclone(['sftp', files, ...login], home, address));
  const stopSftp = async (): Promise<void> => {
    await (await sftp)?.stop();
    sftp = undefined;
  };
  return {
    /** For a command that should see the same remotes. */
    env,
    startSftp,
    stopSftp,
    async createFolder(name: 'disk' | 'box') {
      if (name === 'box') await startSftp();
      // Each would otherwise stay for minutes.
      for (const remote of used) stopRclone(remote);
      const folder = await mkdtemp(join(files, 'my vault '));
      const remote = `${name}:${name === 'disk' ? folder : basename(folder)}`;
      used.push(remote);
      const refresh = async () => (await sftp)?.refresh();
      await refresh();
      return { config: { type: 'rclone', remote } as const, folder, refresh };
    },
    async close() {
      for (const remote of used) stopRclone(remote);
      await stopSftp();
      Object.assign(process.env, { PATH, RCLONE_CONFIG });
      if (RCLONE_CONFIG === undefined) delete process.env.RCLONE_CONFIG;
      await rm(home, { recursive: true, force: true });
    },
  };
}

/** Lets Apache, which may run as nobody, write from `folder` up to `top`. */
export async function openToAll(top: string, folder: string): Promise<void> {
  for (let at = folder; at.length > top.length; at = dirname(at)) await chmod(at, 0o777);
}
