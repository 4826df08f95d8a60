import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { expect, onTestFinished, test } from 'vitest';
import { SECRET_SCHEMES } from '../../../web/engine/index.ts';
import { REFUSALS } from '../../../web/engine/providers/node-protocol.ts';
import { addCommands, createProgram } from '../../cli/program.ts';
import * as api from '../../platform/api.ts';
import { startTestNodes } from '../nodes.ts';
import { sharedNode } from '../shared-node.ts';
import { resultsOfEveryCommand } from './tour.ts';

type Names = Map<string, string[]>;

/** Lines of "KIND OWNER: NAME NAME …". One that starts with a space continues the last. */
const RELEASED = readFileSync(new URL('released.txt', import.meta.url), 'utf8')
  .replace(/\n +/g, ' ')
  .split('\n')
  .filter((line) => /^\w/.test(line))
  .map((line) => line.split(': '));

function expectNoneLost(kind: string, present: Names): void {
  const released = RELEASED.filter(([owner]) => owner.split(' ')[0] === kind);
  const lost = released.flatMap(([owner, names]) => {
    const now = present.get(owner.slice(kind.length + 1)) ?? [];
    return names.split(' ').flatMap((name) => (now.includes(name) ? [] : `${owner}: ${name}`));
  });
  expect(released.length).toBeGreaterThan(0);
  expect(lost).toEqual([]);
}

/** The paths to the leaves of a value, such as "entries[].name". */
function fieldsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value))
    return [`${path}[]`, ...value.flatMap((it) => fieldsOf(it, `${path}[]`))];
  if (typeof value !== 'object' || value === null) return [path];
  return Object.entries(value).flatMap(([key, it]) => fieldsOf(it, path ? `${path}.${key}` : key));
}

function* usagesOf(command: Command, path: string): Generator<[string, string[]]> {
  const { registeredArguments: taken, options, commands } = command;
  const least = taken.filter(({ required }) => required).length;
  const most = taken.at(-1)?.variadic ? Number.POSITIVE_INFINITY : taken.length;
  const counts = [0, 1, 2, 3].filter((count) => count >= least && count <= most);
  const needed = options.filter(({ mandatory }) => mandatory).map(({ long }) => long);
  const flags = options.flatMap(({ long, short, required, argChoices = [''] }) => [
    ...(short ? [short] : []),
    ...(required ? argChoices.map((choice) => `${long}=${choice}`) : [long]),
  ]);
  yield [path, [...counts.map((count) => `takes(${count})`), `needs(${needed})`, ...flags]];
  for (const it of commands) yield* usagesOf(it, `${path} ${it.name()}`);
}

test('no command, argument or flag has gone', async () => {
  const program = await addCommands(createProgram(AbortSignal.abort()));
  const usages = new Map(usagesOf(program, 'strew'));
  usages.set(
    'schemes',
    SECRET_SCHEMES.map(({ id }) => id),
  );
  expectNoneLost('command', usages);
});

test('no field of a command’s JSON has gone', async () => {
  const fields: Names = new Map();
  for (const [command, result] of await resultsOfEveryCommand()) {
    fields.set(command, [...(fields.get(command) ?? []), ...fieldsOf(result)]);
  }
  expectNoneLost('json', fields);
});

test('no route, refusal or metric of the node has gone', async () => {
  const { node, watcher } = await sharedNode({ watcher: { access: 'metrics' } });
  const headers = { authorization: `Bearer ${watcher.token}` };
  const metrics = await (await fetch(`${node.url}/metrics`, { headers })).text();
  const { paths } = await (await fetch(`${node.url}/openapi.json`)).json();
  const names: Names = new Map([
    ['refusals', Object.entries(REFUSALS).map(([code, { status }]) => `${code}=${status}`)],
    ['metrics', metrics.match(/(?<=^# TYPE )strew_\w+/gm)],
  ]);
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries(methods)) {
      const keysOf = (body) =>
        Object.keys(body?.content?.['application/json']?.schema.properties ?? {});
      names.set(`${method} ${path}`, [
        ...parameters.map(({ name }) => name),
        ...keysOf(requestBody),
        ...Object.entries(responses).flatMap(([status, reply]) => [
          status,
          ...keysOf(reply).map((key) => `${status}.${key}`),
        ]),
      ]);
    }
  }
  expectNoneLost('node', names);
});

// platform/api.test.ts calls each with its options, and checks its result and the types.
test('no export or method of strew/engine has gone', async () => {
  const { configs: providers, close } = await startTestNodes(2);
  onTestFinished(close);
  const vault = await api.createVault({ providers }, { keyless: true, k: 2, r: 0 });
  onTestFinished(() => vault.close());
  await vault.makeFolder('shared');
  const { url } = await vault.links.create('shared', { app: 'http://127.0.0.1:7400/' });
  const link = await api.openLink(url);
  await link.close();
  const owners = { exports: api, Vault: vault, Files: link };
  expectNoneLost('engine', new Map(Object.entries(owners).map(([key, it]) => [key, fieldsOf(it)])));
});
