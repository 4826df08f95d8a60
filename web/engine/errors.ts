export type ErrorCode =
  /** An argument, layout, path or providers file cannot be used. */
  | 'invalid'
  /** No such vault, file or folder. */
  | 'not-found'
  /** Something is already there, and would be lost. */
  | 'exists'
  /** The vault needs a passphrase, or a link its password, or another one. */
  | 'passphrase'
  /** A share link's copy has been deleted. */
  | 'revoked'
  /** A share link's time is over. */
  | 'expired'
  /** Too few providers can supply or take the data. */
  | 'too-few-providers'
  /** Stored bytes fail their check. */
  | 'damaged'
  /** Stored by a later version of Strew. */
  | 'newer-format'
  /** One request to one provider failed. */
  | 'provider'
  /** Anything else, such as a local file that cannot be read or written. */
  | 'failed';

/** Every failure that the engine expects. The message is one line, fit to show to a user. */
export class StrewError extends Error {
  override name = 'StrewError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export type ProviderFault =
  /** The provider says that it has no such object. Nothing else counts as lost. */
  | 'absent'
  /** The bytes do not match their name. */
  | 'corrupt'
  /** Unreachable, stalled or overloaded: trying again may work. */
  | 'transient'
  /** Refused for a reason that waiting does not fix: a wrong token, a full disk. */
  | 'permanent';

/** The message is the cause alone ("not reachable"); whoever reports it names the provider. */
export class ProviderError extends StrewError {
  override name = 'ProviderError';
  readonly fault: ProviderFault;

  constructor(fault: ProviderFault, message: string, options?: ErrorOptions) {
    super('provider', message, options);
    this.fault = fault;
  }
}

/** What went wrong at one provider. */
export interface ProviderProblem {
  provider: string;
  cause: string;
}

/** An operation needs more providers than can serve it now. */
export class TooFewProvidersError extends StrewError {
  override name = 'TooFewProvidersError';
  /** @internal */
  readonly task: string;
  readonly needed: number;
  readonly available: number;
  readonly missing: readonly ProviderProblem[];

  /** `task` starts the sentence: "Opening the vault". */
  constructor(task: string, needed: number, available: number, missing: ProviderProblem[]) {
    const list = missing.map(({ provider, cause }) => `${provider}: ${cause}`).join('; ');
    super(
      'too-few-providers',
      `${task} needs ${needed} ${needed === 1 ? 'provider' : 'providers'}, ` +
        `but only ${available} can be used. Missing: ${list}.`,
    );
    this.task = task;
    this.needed = needed;
    this.available = available;
    this.missing = missing;
  }
}

export function newerFormat(what: string, version: number): StrewError {
  return new StrewError(
    'newer-format',
    `${what} has format version ${version}, which is newer than this Strew can read. Update Strew.`,
  );
}

/** What reading data ends in when too little of it is left, or it has been moved meanwhile. */
export function isUnreadable(error: unknown): boolean {
  return error instanceof StrewError && ['too-few-providers', 'damaged'].includes(error.code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A change of passphrase that stopped halfway. After any other error, nothing has changed. */
export class UnfinishedChangeError extends StrewError {
  override name = 'UnfinishedChangeError';
  /** The way in that is sure to work. The other may work too. */
  readonly holds: 'old' | 'new';

  constructor(holds: 'old' | 'new', message: string, cause?: unknown) {
    super('provider', message, { cause });
    this.holds = holds;
  }
}
