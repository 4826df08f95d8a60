import { count, quote, type Step } from '../../../web/engine/index.ts';

const LABELS = {
  uploaded: 'to the vault',
  downloaded: 'from the vault',
  trashed: 'to the trash',
  deleted: 'deleted here',
};

type Kind = keyof typeof LABELS;

const KINDS: Partial<Record<Step['type'], Kind>> = {
  upload: 'uploaded',
  'upload-folder': 'uploaded',
  download: 'downloaded',
  'make-folder': 'downloaded',
  trash: 'trashed',
  'remove-folder': 'trashed',
  delete: 'deleted',
  'delete-folder': 'deleted',
};

/** What one sync has done. Paths are relative, and a folder's ends in "/". */
export class Report {
  /** Of the latest round, since each tries again. */
  readonly failed = new Map<string, string>();
  readonly #paths: Record<Kind, Set<string>> = {
    uploaded: new Set(),
    downloaded: new Set(),
    trashed: new Set(),
    deleted: new Set(),
  };
  readonly #conflicts: { path: string; copy: string }[] = [];

  add(type: Step['type'], path: string): void {
    const kind = KINDS[type];
    if (kind) this.#paths[kind].add(type.endsWith('-folder') ? `${path}/` : path);
  }

  addConflict(path: string, copy: string): void {
    this.#conflicts.push({ path, copy });
  }

  /** For a dry run. */
  addPlanned(step: Step): void {
    this.add(step.type, step.path);
    if (step.type === 'set-aside') this.addConflict(step.path, step.to);
    if ('copies' in step) for (const { to } of step.copies) this.addConflict(step.path, to);
  }

  fail(path: string, cause: string): void {
    this.failed.set(path, cause.replace(/\.$/, ''));
  }

  get json(): object {
    return {
      ...Object.fromEntries(this.#lists.map(({ kind, paths }) => [kind, paths])),
      conflicts: this.#conflicts,
      failed: [...this.failed].map(([path, cause]) => ({ path, cause })),
    };
  }

  /** One for each change. */
  get lines(): string[] {
    return [
      ...this.#lists.flatMap(({ kind, paths }) => paths.map((it) => `${LABELS[kind]}: ${it}`)),
      ...this.#conflicts.map(
        ({ path, copy }) => `conflict: ${path}; both are kept, one as ${copy}`,
      ),
    ];
  }

  get warnings(): string[] {
    return [...this.failed].map(([path, cause]) => `Skipped ${quote(path)}: ${cause}.`);
  }

  get summary(): string {
    const parts = this.#lists
      .filter(({ paths }) => paths.length > 0)
      .map(({ kind, paths }) => `${paths.length.toLocaleString('en')} ${LABELS[kind]}`);
    if (this.#conflicts.length > 0) parts.push(count(this.#conflicts.length, 'conflict'));
    return parts.join(', ') || 'no changes';
  }

  get #lists(): { kind: Kind; paths: string[] }[] {
    const kinds = Object.keys(LABELS) as Kind[];
    return kinds.map((kind) => ({ kind, paths: [...this.#paths[kind]].sort() }));
  }
}
