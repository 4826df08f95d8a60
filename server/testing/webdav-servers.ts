import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findApache } from '../../scripts/apache.mjs';
import { findRclone } from '../../scripts/rclone.mjs';
import type { ProviderConfig } from '../../web/engine/providers/config.ts';
import type { WebDavConfig } from '../../web/engine/providers/webdav/tree.ts';
import { freeAddresses } from './free-addresses.ts';
import { type ServerProcess, startServer } from './server-process.ts';

const APACHE = findApache();
export const RCLONE = findRclone();

/** For `skipIf`. In CI nothing is skipped, so the tests fail there instead. */
export const LACKS_APACHE = !APACHE && !process.env.CI;
export const LACKS_RCLONE = !RCLONE && !process.env.CI;

const LOGIN = { username: 'anna', password: 'pässword: with spaces' };
const CONTROL_PASSWORD = randomUUID();
const MODULES = [
  ...['mpm_event', 'unixd', 'authn_core', 'authn_file', 'authz_core', 'authz_user', 'auth_basic'],
  ...['dav', 'dav_fs', 'dir', 'headers', 'rewrite'],
];

/** A provider, and the folder on this disk where its files end up. */
export interface FileServerPlace<Config = ProviderConfig> {
  config: Config;
  folder: string;
  /** Call it after changing the folder behind the server's back. */
  refresh(): Promise<void>;
}

export type FileServer = ServerProcess & Pick<FileServerPlace, 'refresh'>;

export interface WebDavServer {
  /** A new, empty folder on it. */
  createFolder(): Promise<FileServerPlace<Required<Omit<WebDavConfig, 'name'>>>>;
  /** Stops the server and deletes its files. */
  close(): Promise<void>;
}

/** A real Apache with mod_dav, on a free loopback port. `settings` are further lines for it. */
export function startApache(settings = ''): Promise<WebDavServer> {
  return startWebDav(async (home, files, address) => {
    if (!APACHE) throw new Error('Apache is not installed. "npm test" installs it.');
    const hash = createHash('sha1').update(LOGIN.password).digest('base64');
    await writeFile(join(home, 'users'), `${LOGIN.username}:{SHA}${hash}\n`);
    // Those without a file are built in.
    const modules = MODULES.map((name) => [name, join(APACHE.modules, `mod_${name}.so`)] as const)
      .filter(([, path]) => existsSync(path))
      .map(([name, path]) => `LoadModule ${name}_module "${path}"`);
    await writeFile(
      join(home, 'httpd.conf'),
      `${modules.join('\n')}
       ServerName 127.0.0.1
       Listen ${address}
       ${process.getuid?.() === 0 ? 'User "#65534"\nGroup "#65534"' : ''}
       StartServers 1
       PidFile "${home}/pid"
       DefaultRuntimeDir "${home}"
       ErrorLog "${home}/errors"
       DavLockDB "${home}/locks"
       DocumentRoot "${files}"
       <Directory "${files}">
         Dav On
         DirectoryIndex disabled
         AuthType Basic
         AuthName files
         AuthUserFile "${home}/users"
         Require valid-user
       </Directory>
       ${settings}\n`,
    );
    // It loads these once it runs as nobody, who may not read the cache.
    for (const drivers of APACHE.libraries.map((it) => join(it, 'apr-util-1')).filter(existsSync)) {
      await cp(drivers, join(home, 'apr-util-1'), { recursive: true, dereference: true });
    }
    const env = { LD_LIBRARY_PATH: [home, ...APACHE.libraries].join(':') };
    const args = ['-d', home, '-f', join(home, 'httpd.conf'), '-DFOREGROUND'];
    return {
      ...(await startServer(APACHE.program, args, address, env)),
      async refresh() {},
    };
  });
}

/** "rclone serve webdav", on a free loopback port. */
export function startRcloneWebDav(): Promise<WebDavServer> {
  return startWebDav((home, files, address) => {
    const login = [`--user=${LOGIN.username}`, `--pass=${LOGIN.password}`];
    return serveWithRclone(['webdav', files, ...login], home, address);
  });
}

/** Its directory cache stays on: with "--dir-cache-time 0s" it keeps a processor busy. */
export async function serveWithRclone(
  args: string[],
  home: string,
  address: string,
): Promise<FileServer> {
  if (!RCLONE) throw new Error('rclone is not installed. "npm test" installs it.');
  const control = (await freeAddresses(2)).find((it) => it !== address);
  const own = ['--config=', `--cache-dir=${join(home, 'cache')}`, '--rc', `--rc-addr=${control}`];
  const login = ['--rc-user=test', `--rc-pass=${CONTROL_PASSWORD}`];
  return {
    ...(await startServer(
      RCLONE,
      ['serve', ...args, `--addr=${address}`, ...own, ...login],
      address,
    )),
    async refresh() {
      const headers = { authorization: `Basic ${btoa(`test:${CONTROL_PASSWORD}`)}` };
      // It forgets no folder with an open file below it, so the top one is read again too.
      for (const call of ['forget', 'refresh']) {
        const response = await fetch(`http://${control}/vfs/${call}`, { method: 'POST', headers });
        const reply = await response.text();
        if (!response.ok) throw new Error(reply);
      }
    },
  };
}

async function startWebDav(
  start: (home: string, files: string, address: string) => Promise<FileServer>,
): Promise<WebDavServer> {
  const home = await mkdtemp(join(tmpdir(), 'strew-webdav-'));
  const files = join(home, 'files');
  await mkdir(files);
  // Started by root, Apache runs as nobody.
  for (const folder of [home, files]) await chmod(folder, 0o777);
  const [address = ''] = await freeAddresses(1);
  const server = await start(home, files, address);
  let folders = 0;
  return {
    async createFolder() {
      const name = `my vault ${++folders} ü`;
      const folder = join(files, name);
      await mkdir(folder);
      await chmod(folder, 0o777);
      const url = `http://${address}/${encodeURIComponent(name)}`;
      await server.refresh();
      return { config: { type: 'webdav', url, ...LOGIN }, folder, refresh: server.refresh };
    },
    async close() {
      await server.stop();
      await rm(home, { recursive: true, force: true });
    },
  };
}
