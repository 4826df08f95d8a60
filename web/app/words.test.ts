import { expect, test } from 'vitest';
import { tellProvidersApart, withoutAddresses } from './words.ts';

test('a provider of any type goes by its name, unless two have it', () => {
  tellProvidersApart(() => [
    { type: 'folder', path: '/mnt/disk (old)', name: 'Attic' },
    { type: 'rclone', remote: 'drive:strew', name: 'Cloud' },
    { type: 'folder', path: '/mnt/a', name: 'Twin' },
    { type: 'node', url: 'https://b.example', token: 't', name: 'Twin' },
  ]);
  expect(withoutAddresses('Attic (/mnt/disk (old)), Cloud (drive:strew): gone')).toBe(
    'Attic, Cloud: gone',
  );
  const twins = 'Twin (/mnt/a), Twin (https://b.example)';
  expect(withoutAddresses(`${twins}, New (https://c.example)`)).toBe(`${twins}, New`);
});
