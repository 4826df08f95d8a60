import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { KIB, range, sum } from '../../web/engine/util/index.ts';
import { combine, exactly, type Measurements } from '../harness/report.ts';
import { FetchError, fetchReleases } from './releases.ts';
import { type Files, Team, type UploadRequest } from './team.ts';
import { WeeklyUsers } from './weekly-users.ts';

const METHODS = {
  CaontRs: { scheme: 'caont-rs' },
  CaontRs8KiB: { scheme: 'caont-rs', chunking: { averageBytes: 8 * KIB, fixed: false } },
  CaontRsFixed: { scheme: 'caont-rs', chunking: { averageBytes: 64 * KIB, fixed: true } },
  Lamassu: { scheme: 'lamassu' },
} satisfies Record<string, UploadRequest>;
export type Method = keyof typeof METHODS;

/** For each round of backups, each user's files. */
type History = Files[][];

export interface WeeklySize {
  users: number;
  weeks: number;
  homeBytes: number;
}

export function measureWeekly(size: WeeklySize, methods: readonly Method[]): Promise<Measurements> {
  const users = new WeeklyUsers(size.users, size.homeBytes);
  const history = range(0, size.weeks).map((week) => {
    if (week > 0) users.passWeek();
    return range(0, size.users).map((user) => users.homeOf(user));
  });
  return measureHistory('weekly', history, methods);
}

/** Without a registry it says so, and the other figures still come. */
export async function measureReleases(
  specs: readonly string[],
  methods: readonly Method[],
): Promise<Measurements> {
  const folder = await mkdtemp(join(tmpdir(), 'strew-bench-'));
  try {
    const releases = await fetchReleases(specs, folder);
    const history = releases.map(({ bytes }) => [new Map([['release.tar', bytes]])]);
    return await measureHistory('releases', history, methods);
  } catch (error) {
    if (!(error instanceof FetchError)) throw error;
    console.error(`Skipped the real archives, which need an npm registry. ${error.message}`);
    return combine([]);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function measureHistory(
  data: string,
  history: History,
  methods: readonly Method[],
): Promise<Measurements> {
  const parts = [];
  for (const method of methods) {
    parts.push(
      await Team.run(history[0]?.length ?? 0, (team) => play(team, data, history, method)),
    );
  }
  return combine(parts);
}

/** CDStore's four sizes after each round. Transferred and physical include the catalogs. */
async function play(team: Team, data: string, history: History, method: Method) {
  const { bytes: emptyBytes } = await team.physical();
  const { k, r } = team.vault(0);
  const sizes = { 'logical-data': 0, 'logical-shares': 0, transferred: 0, physical: 0 };
  const results = [];
  let first = sizes;
  for (const [round, homes] of history.entries()) {
    for (const [user, files] of homes.entries()) {
      const { sentBytes } = await team.store(user, `backup-${round}`, files, METHODS[method]);
      sizes['logical-data'] += sum([...files.values()].map(({ length }) => length));
      sizes.transferred += sentBytes;
    }
    sizes['logical-shares'] = (sizes['logical-data'] * (k + r)) / k;
    sizes.physical = (await team.physical()).bytes - emptyBytes;
    if (round === 0) first = { ...sizes };
    if (round > 0 && round < history.length - 1) continue;
    const parameters = { data, method, users: homes.length, backups: round + 1 };
    results.push(...Object.entries(sizes).map(([it, n]) => exactly(it, parameters, n / 1e6, 'MB')));
  }
  // The last backups lean on all the earlier ones, and on each other.
  for (const [user, files] of (history.at(-1) ?? []).entries()) {
    await team.check(user, `backup-${history.length - 1}`, files);
  }
  const { indexBytes } = await team.physical();
  results.push(exactly('node-indexes', { data, method }, indexBytes / 1e6, 'MB'));
  const later = (size: keyof typeof sizes): number => sizes[size] - first[size];
  const ratios = {
    [`${data}${method}DedupRatio`]: sizes['logical-shares'] / sizes.physical,
    [`${data}${method}LaterClientSaving`]: 1 - later('transferred') / later('logical-shares'),
    [`${data}${method}NodeSaving`]: 1 - sizes.physical / sizes.transferred,
  };
  return { results, ratios };
}
