import { join } from 'node:path';
import * as v from 'valibot';
import { describeRepair, messageOf, StrewError } from '../../../web/engine/index.ts';
import { Budget, Wakeup } from '../../../web/engine/util/index.ts';
import type { Alert, HostStatus } from '../../../web/host-protocol.ts';
import { readTextIfPresent, replaceFile } from '../../node/util/files.ts';
import type { Channels } from './channels.ts';
import { alertsOf, type Condition } from './condition.ts';
import { Notifier } from './notifier.ts';
import type { PassphraseStore } from './passphrase-store.ts';
import { type OpenVault, runRound } from './round.ts';
import { msUntilCheck, newSchedule, type Schedule, ScheduleSchema } from './schedule.ts';

const STATE_FILE = 'maintenance.json';
/** Alerts are also weighed while a round runs, since it may take hours. */
const TELL_EVERY_MS = 60_000;
/** A look lists every pack, which buckets charge for. Each this many stripes add an interval. */
const STRIPES_PER_INTERVAL = 20_000;

const State = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    schedule: v.optional(ScheduleSchema),
    told: v.object({ gist: v.string(), time: v.number() }),
  }),
);

export interface MaintainerOptions {
  data: string;
  open: OpenVault;
  passphrases: PassphraseStore;
  /** Between rounds. Undefined switches maintenance off. */
  intervalMs: number | undefined;
  channels: Channels;
  log(line: string): void;
}

/** Runs the rounds of maintenance, and knows what they found. The vault is open only during one. */
export class Maintainer {
  /** As of the last look. Undefined if that could not open the vault. */
  condition: Condition | undefined;
  lookedAt: number | undefined;
  repairedPacks = 0;
  readonly #options: MaintainerOptions;
  readonly #notifier: Notifier;
  readonly #stopping = new AbortController();
  readonly #wakeup = new Wakeup();
  readonly #saving = new Budget(1);
  #schedule: Schedule | undefined;
  #activity: HostStatus['activity'];
  #failure: Alert | undefined;
  #leftFlaws: string[] = [];
  #isWanted = false;
  #isLoaded = false;
  #running: Promise<void> | undefined;

  constructor(options: MaintainerOptions) {
    this.#options = options;
    this.#notifier = new Notifier(options.channels, options.log);
  }

  get status(): HostStatus {
    const { intervalMs, passphrases } = this.#options;
    const details = [...this.#notifier.failures.values()];
    const undelivered: Alert = { kind: 'failed', title: 'An alert was not delivered', details };
    return {
      isMaintaining: intervalMs !== undefined,
      activity: this.#activity ?? (this.#isWanted ? 'looking' : undefined),
      alerts: [...this.#alerts, ...(details.length > 0 ? [undelivered] : [])],
      passphrase: passphrases.source,
      passphraseFile: passphrases.ownFile,
    };
  }

  get #alerts(): Alert[] {
    const found = this.condition ? alertsOf(this.condition, Date.now()) : [];
    return this.#failure ? [...found, this.#failure] : found;
  }

  start(): void {
    const { intervalMs } = this.#options;
    if (intervalMs !== undefined) this.#running ??= this.#loop(intervalMs);
  }

  /** Starts a round now, or as soon as the one that runs has ended. */
  wake(): void {
    this.#isWanted = this.#running !== undefined;
    this.#wakeup.wake();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#wakeup.wake();
    await this.#running;
  }

  /** Throws unless the passphrase opens the vault. */
  async unlock(passphrase: string, keep: boolean): Promise<void> {
    const vault = await this.#options.open(passphrase, this.#stopping.signal);
    if (!vault) throw new StrewError('not-found', 'This host has no vault yet.');
    await vault.close();
    await this.#options.passphrases.set(passphrase, keep);
    if (this.#failure?.kind === 'locked') this.#failure = undefined;
    this.wake();
  }

  async lock(): Promise<void> {
    await this.#options.passphrases.forget();
    this.wake();
  }

  /** Never rejects: a failure becomes an alert. */
  async round(): Promise<void> {
    const { signal } = this.#stopping;
    this.#activity = 'looking';
    try {
      await this.#load();
      await this.#maintain(signal);
      this.#failure = undefined;
    } catch (error) {
      if (signal.aborted) return;
      // What was seen before says nothing of a vault that cannot be looked at.
      if (this.#activity === 'looking') this.condition = undefined;
      this.#failure = this.#alertFor(error);
    } finally {
      this.#activity = undefined;
    }
    await this.#tell();
  }

  async #loop(intervalMs: number): Promise<void> {
    const telling = setInterval(() => void this.#tell(), TELL_EVERY_MS);
    while (!this.#stopping.signal.aborted) {
      this.#isWanted = false;
      await this.round();
      if (this.#isWanted || this.#stopping.signal.aborted) continue;
      const intervals = Math.ceil((this.condition?.report.stripes || 1) / STRIPES_PER_INTERVAL);
      // A check that is due and has not run has failed, and waits like any other round.
      const untilCheck = this.#schedule && msUntilCheck(this.#schedule, Date.now());
      await this.#wakeup.wait(Math.min(intervals * intervalMs, untilCheck || intervalMs));
    }
    clearInterval(telling);
  }

  async #maintain(signal: AbortSignal): Promise<void> {
    const { open, passphrases, log } = this.#options;
    const vault = await open(await passphrases.read(), signal);
    if (!vault) return;
    try {
      await runRound(vault, {
        schedule: this.#schedule?.vault === vault.id ? this.#schedule : newSchedule(vault.id),
        leftFlaws: this.#leftFlaws,
        signal,
        log,
        onActivity: (activity) => {
          this.#activity = activity;
        },
        onCondition: (condition) => {
          this.condition = condition;
          this.lookedAt = Date.now();
          this.#failure = undefined;
        },
        onSchedule: (schedule) => {
          this.#schedule = schedule;
          return this.#save();
        },
        onRepair: (report, left) => {
          this.#leftFlaws = left;
          this.repairedPacks += report.repaired.packs;
          // A record alone may only have been on its way there from another device.
          if (report.repaired.packs + report.repaired.roots === 0) return;
          const [text, survives] = [describeRepair(report), this.#survives];
          this.#notifier.add({ event: 'repaired', text, survives, alerts: [] });
        },
      });
      await vault.settled();
    } finally {
      await vault.close();
    }
  }

  get #survives(): number | null {
    return this.condition?.report.survives ?? null;
  }

  #alertFor(error: unknown): Alert {
    const { source } = this.#options.passphrases;
    if (!(error instanceof StrewError && error.code === 'passphrase')) {
      return { kind: 'failed', title: 'Maintenance has failed', details: [messageOf(error)] };
    }
    const details = source
      ? [`The passphrase in ${source.place} does not open it.`, error.message]
      : ['"strew serve" needs its passphrase: give it in the page, or with --passphrase-file.'];
    return { kind: 'locked', title: 'Nothing checks or repairs the vault', details };
  }

  async #tell(): Promise<void> {
    // Until the first look has ended, the lack of alerts means nothing.
    const isKnown = this.condition !== undefined || this.#failure !== undefined;
    const isNews = isKnown && this.#notifier.consider(this.#alerts, this.#survives, Date.now());
    await this.#notifier.flush(this.#stopping.signal);
    // Only once it has arrived, so that a restart tells it again otherwise.
    if (isNews && this.#notifier.failures.size === 0) await this.#save();
  }

  /** A file that is lost or damaged only starts the month again. */
  async #load(): Promise<void> {
    if (this.#isLoaded) return;
    const state = v.safeParse(State, await readTextIfPresent(this.#stateFile));
    this.#isLoaded = true;
    if (!state.success) return;
    this.#schedule = state.output.schedule;
    this.#notifier.told = state.output.told;
  }

  /** A full disk on this computer must not stop a repair. */
  #save(): Promise<void> {
    return this.#saving.run(1, undefined, async () => {
      const { failures, told } = this.#notifier;
      const state = { schedule: this.#schedule, told: failures.size ? { ...told, time: 0 } : told };
      await replaceFile(this.#stateFile, JSON.stringify(state), 0o600).catch((error) =>
        this.#options.log(`Cannot save the schedule: ${messageOf(error)}.`),
      );
    });
  }

  get #stateFile(): string {
    return join(this.#options.data, STATE_FILE);
  }
}
