// Finds Apache, whose mod_dav the tests run against. They start it with settings of their own.

import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from './conda.mjs';

const UNPACKED = cacheFolder('apache');
const PACKAGES = ['apache2-bin', '^(libapr1|libaprutil1|libdb5\\.3|libexpat1)(t64)?$'];
/** The program and its modules on Debian, on Fedora and on macOS. */
const LAYOUTS = [
  ['usr/sbin/apache2', 'usr/lib/apache2/modules'],
  ['usr/sbin/httpd', 'usr/lib64/httpd/modules'],
  ['usr/sbin/httpd', 'usr/libexec/apache2'],
];

/**
 * Undefined if there is none. With `install`, unpacks Debian's packages into Strew's cache, which
 * needs no root and sets up no service.
 *
 * @param {{ install?: boolean }} [options]
 * @returns {{ program: string, modules: string, libraries: string[] } | undefined}
 */
export function findApache({ install = false } = {}) {
  for (const root of [UNPACKED, '/']) {
    for (const [program, modules] of LAYOUTS.map((it) => it.map((path) => join(root, path)))) {
      if (!existsSync(program) || !existsSync(join(modules, 'mod_dav.so'))) continue;
      return { program, modules, libraries: root === UNPACKED ? libraries() : [] };
    }
  }
  if (!install) return undefined;
  tryUnpack();
  return findApache();
}

function libraries() {
  const folder = join(UNPACKED, 'usr', 'lib');
  return readdirSync(folder).map((name) => join(folder, name));
}

function tryUnpack() {
  mkdirSync(cacheFolder(''), { recursive: true });
  const cwd = mkdtempSync(`${UNPACKED}-`);
  const passes = (command, ...args) =>
    spawnSync(command, args, { cwd, stdio: ['ignore', 'inherit', 'inherit'] }).status === 0;
  // Package lists of its own: the system's may be missing, out of date, or locked by an install.
  mkdirSync(join(cwd, 'lists', 'partial'), { recursive: true });
  const settings = [
    `Dir::State::Lists=${cwd}/lists`,
    `Dir::Cache=${cwd}`,
    'APT::Sandbox::User=root',
  ];
  const apt = (...args) => passes('apt-get', '-qq', ...settings.map((it) => `-o${it}`), ...args);
  try {
    if (!apt('update') || !apt('download', ...PACKAGES)) return;
    const packages = readdirSync(cwd).filter((name) => name.endsWith('.deb'));
    if (packages.every((name) => passes('dpkg-deb', '--extract', name, 'root'))) {
      renameSync(join(cwd, 'root'), UNPACKED);
    }
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
