import { messageOf } from '../../engine/errors.ts';
import { type Coding, schemeById } from '../../engine/schemes/index.ts';
import { at } from '../../engine/util/index.ts';
import { DEVICE_CLASSES } from '../emulation/devices.ts';
import { LINK_CLASSES } from '../emulation/links.ts';
import { wireMbitPerMegabyte } from '../model/ceilings.ts';
import type { DeviceResult, LinkResult } from '../report.ts';
import { measureCell } from './cells.ts';
import { cellSeconds, readsFile, stepSeconds, storingSeconds } from './duration.ts';
import type { Journal } from './journal.ts';
import { Links } from './links.ts';
import type { LabPlace } from './place.ts';
import type { TestPacks } from './route.ts';
import { SampleFiles } from './sample-files.ts';
import { measureSharingCost } from './sharing-cost.ts';
import { Transfers } from './transfers.ts';
import type { DeviceWorkers } from './workers.ts';

/** Storing a file to read may take this many times as long as a timed transfer. */
const STORING_FACTOR = 2;

/** The part of a run that needs providers: link probes, and then real transfers. */
export class Grid {
  readonly #journal: Journal;
  readonly #testPacks: TestPacks;
  readonly #links: Links;
  /** Workers without emulation, for whatever is not timed. */
  readonly #pool: DeviceWorkers;
  readonly #hasLocalNodes: boolean;
  readonly #place: LabPlace;

  constructor(journal: Journal, place: LabPlace, testPacks: TestPacks, pool: DeviceWorkers) {
    this.#journal = journal;
    this.#testPacks = testPacks;
    this.#pool = pool;
    this.#place = place;
    this.#hasLocalNodes = place.shapeLink !== undefined;
    this.#links = new Links(place, journal.report.settings, testPacks, pool, journal.signal);
  }

  /** A provider that fails leaves the run with coding alone, and a note that names it. */
  async probeLinks(): Promise<void> {
    const journal = this.#journal;
    const { settings } = journal.report;
    try {
      const others = settings.links.filter((id) => id !== 'unshaped');
      for (const id of ['unshaped' as const, ...others]) {
        const seconds = stepSeconds(settings).link * (id === others[0] ? 2 : 1);
        const step =
          id === 'unshaped' ? 'Your providers' : `Emulated link: ${LINK_CLASSES[id].label}`;
        const link = await journal.step(step, seconds, () => this.#links.probe(id));
        if (id === 'unshaped') journal.learn({ link });
        if (!settings.links.includes(id)) continue;
        const inOrder = (a: LinkResult, b: LinkResult): number =>
          settings.links.indexOf(a.id) - settings.links.indexOf(b.id);
        journal.record({ links: [...journal.report.links, link].sort(inOrder) });
      }
    } catch (error) {
      journal.signal.throwIfAborted();
      journal.note(`The providers could not be measured. ${messageOf(error)}`);
    }
  }

  samplesFor(coding: Coding): SampleFiles {
    const { signal } = this.#journal;
    return new SampleFiles(coding, new Transfers(this.#links.direct, this.#pool, coding, signal));
  }

  /** Every operation over every link, with the coding that `device` has measured last. */
  async measure(device: DeviceResult, pool: DeviceWorkers, samples: SampleFiles): Promise<void> {
    const journal = this.#journal;
    const { settings, links } = journal.report;
    const speeds = at(device.codings, device.codings.length - 1);
    const { coding } = speeds;
    // A real link hides what a node does, and would take long to carry the packs that tell.
    const isShared =
      this.#hasLocalNodes && links.length > 0 && schemeById(coding.scheme).deduplication;
    const sharing = isShared
      ? await measureSharingCost(this.#links.direct, this.#pool, coding, journal.signal)
      : undefined;
    for (const link of links) {
      const route = await this.#links.open(link.id);
      const setting = {
        settings,
        device,
        speeds,
        link,
        sharing,
        samples,
        mostReadBytes: this.#mostReadBytes(coding),
        startTransfers: () => new Transfers(route, pool, coding, journal.signal),
      };
      const labels = `${DEVICE_CLASSES[device.id].label}, ${LINK_CLASSES[link.id].label}`;
      const where = device.emulated || link.emulated ? `${labels} (emulated)` : labels;
      for (const operation of settings.operations) {
        const step = `${coding.scheme} ${operation.replace('-', ' ')}: ${where}`;
        const way = { place: this.#place, ...journal.measured };
        const key = { coding, device: device.id, link: link.id, operation };
        const isStored = journal.report.cells.some(
          (it) => it.coding.scheme === coding.scheme && readsFile(it.operation),
        );
        const storing =
          readsFile(operation) && !isStored ? storingSeconds(settings, way, coding) : 0;
        const cell = await journal.step(step, storing + cellSeconds(settings, way, key), () =>
          measureCell(setting, operation),
        );
        journal.record({ cells: [...journal.report.cells, cell] });
        await this.#testPacks.deleteAll(samples.packNames);
      }
    }
  }

  #mostReadBytes(coding: Coding): number {
    const { link } = this.#journal.measured;
    if (this.#hasLocalNodes || !link) return Infinity;
    const megabytes = link.up.totalMbit / wireMbitPerMegabyte(coding, 'write');
    return Math.ceil(1e6 * megabytes * STORING_FACTOR * this.#journal.report.settings.seconds);
  }
}
