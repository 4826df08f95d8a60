import { expect, test } from 'vitest';
import { SCHEMES } from '../../engine/schemes/registry.ts';
import { deviceWith, linkWith } from '../../testing/lab-report.ts';
import { type Advice, adviceSentence, advise, goalMetBy, type Question } from './advice.ts';

const device = deviceWith({
  'aes-rs': 50,
  'chacha-rs': 100,
  'aont-rs': 80,
  ssms: 50,
  shamir: 20,
  'secure-raid': 40,
  rs: 900,
});
const slow: Question = { goal: 'vault-key', device, link: linkWith(12, 80) };
const fast: Question = { ...slow, link: linkWith(10_000, 10_000) };

const schemeFor = (question: Question) => advise(question)?.coding.scheme;
const sentenceFor = (question: Question) => adviceSentence(advise(question) as Advice, question);

test('each scheme meets one goal, and a baseline none', () => {
  expect(Object.fromEntries(SCHEMES.map((it) => [it.id, goalMetBy(it)]))).toMatchObject({
    'aes-rs': 'vault-key',
    'chacha-rs': 'vault-key',
    ssms: 'no-key',
    'aont-rs': 'no-key',
    shamir: 'secret-sharing',
    'secure-raid': 'secret-sharing',
    'caont-rs': 'deduplication',
    lamassu: 'deduplication',
    rs: undefined,
    ida: undefined,
  });
});

test('a fast link gets the fastest scheme that meets the goal', () => {
  expect(schemeFor(fast)).toBe('chacha-rs');
  expect(schemeFor({ ...fast, goal: 'no-key' })).toBe('aont-rs');
  expect(schemeFor({ ...fast, goal: 'secret-sharing' })).toBe('secure-raid');
});

test('near ties go to the default scheme, or else to the cheaper small read', () => {
  expect(schemeFor({ ...fast, device: deviceWith({ 'chacha-rs': 110, 'aes-rs': 100 }) })).toBe(
    'aes-rs',
  );
  expect(schemeFor({ ...slow, goal: 'no-key' })).toBe('ssms');
});

test('a deduplicating scheme is advised only to those who ask for one', () => {
  const both = deviceWith({ 'aes-rs': 20, 'aont-rs': 20, lamassu: 90, 'caont-rs': 50 });
  expect(schemeFor({ ...fast, device: both })).toBe('aes-rs');
  expect(schemeFor({ ...fast, device: both, goal: 'no-key' })).toBe('aont-rs');
  expect(schemeFor({ ...fast, device: both, goal: 'deduplication' })).toBe('lamassu');
  expect(schemeFor({ ...slow, device: both, goal: 'deduplication' })).toBe('caont-rs');
});

test('the sentence names scheme, layout, speeds and limits', () => {
  expect(sentenceFor(slow)).toBe(
    'Use AES with Reed-Solomon at k = 4, r = 2, and expect about 1 MB/s up and 10 MB/s down, both limited by the link.',
  );
  expect(sentenceFor({ ...fast, upMbit: 6 })).toContain(
    '500 kB/s up, limited by the link, and 100 MB/s down, limited by coding.',
  );
});

test('it says so when the link is unknown, until both rates are typed', () => {
  const unknown = { ...slow, link: undefined };
  expect(sentenceFor(unknown)).toMatch(/100 MB\/s up and 200 MB\/s down.*if your link keeps up/);
  expect(sentenceFor({ ...unknown, upMbit: 12, downMbit: 80 })).toBe(sentenceFor(slow));
});

test('advice from an emulation says so', () => {
  expect(sentenceFor({ ...slow, device: { ...device, emulated: true } })).toMatch(
    /^On this emulated device, use/,
  );
});

test('one slow provider holds back uploads, but not hedged downloads', () => {
  const link = linkWith(120, 120);
  for (const { providers } of [link.up, link.down])
    Object.assign(providers[0] ?? {}, { limitMbit: 2 });
  expect(advise({ ...slow, link })).toMatchObject({
    upload: { speed: 1, bottleneck: 'provider' },
    download: { speed: 15, bottleneck: 'link' },
  });
});

test('there is no advice without a measured scheme that the vault can hold', () => {
  expect(advise({ ...slow, device: deviceWith({ shamir: 20, rs: 900 }) })).toBeUndefined();
  expect(advise({ ...slow, limits: { providers: 5 } })).toBeUndefined();
  expect(advise({ ...slow, limits: { providers: 6, maxR: 1 } })).toBeUndefined();
});
