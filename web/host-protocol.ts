// What "strew serve" and its page agree on. Paths are relative to the app's address.

export const HOST_PATHS = {
  /** GET gives a `HostedKit`. */
  kit: 'api/host/kit',
  /** GET gives a `HostStatus`. POST also has the host look at the vault now. */
  status: 'api/host/status',
  /** Below this and a loan's id, a provider answers as a node does. */
  bridge: 'api/bridge',
  /** Below this, everything takes the set-up token, and a page on loopback. */
  setUp: 'api/set-up',
} as const;

/** A provider that the bridge relays to. */
export interface Loan {
  id: string;
  /** Whether it can hash an object without sending it. */
  checks: boolean;
}

export interface HostedKit {
  /** Absent until a vault has been set up. */
  kit?: string | undefined;
  /** One for each provider of the kit, in its order. */
  loans: Loan[];
  /** Where other devices reach the host. Absent if they cannot. */
  publicAddress?: string | undefined;
}

export const ALERT_KINDS = ['protection', 'late', 'kit', 'locked', 'failed'] as const;

export interface Alert {
  kind: (typeof ALERT_KINDS)[number];
  /** A sentence without its full stop. */
  title: string;
  /** In sentences. */
  details: string[];
}

export interface HostStatus {
  /** False with --no-maintenance. */
  isMaintaining: boolean;
  /** What it is doing now. */
  activity?: 'looking' | 'checking' | 'repairing' | 'collecting' | undefined;
  alerts: Alert[];
  /** Where its passphrase comes from. Absent if it has none. */
  passphrase?: { place: string; mayForget: boolean } | undefined;
  /** Where it would keep a passphrase that the page gives it. */
  passphraseFile: string;
}

/**
 * The bridge's refusal for a failure that the node protocol has no code for. Its detail is the
 * provider's own cause.
 */
export const RELAYED = { transient: 'bucket-failed', permanent: 'bad-request' } as const;
