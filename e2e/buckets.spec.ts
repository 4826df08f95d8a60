import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createVault } from '../server/platform/api.ts';
import { setCors } from '../server/testing/bucket.ts';
import { forwardTo, type ProxyFaults } from '../server/testing/proxy.ts';
import { corsRuleFor } from '../web/engine/providers/s3/cors.ts';
import { DrivePage } from './support/drive-page.ts';
import { MIB } from './support/files.ts';
import { expect, test } from './support/test.ts';

/** What the rule of Strew 0.1.0 has in place of today's. */
const FIRST_RULE = {
  AllowedHeaders: ['range', 'content-type'],
  ExposeHeaders: ['ETag', 'Content-Range', 'Date'],
};
const BUSY_MS = 1500;

/** Refuses packs for a while, with no CORS headers, and then damages the first that it passes on. */
function troubles(): ProxyFaults & { hasCorrupted: boolean; restart(): void } {
  let busyUntil: number | undefined;
  return {
    hasCorrupted: false,
    restart() {
      [busyUntil, this.hasCorrupted] = [undefined, false];
    },
    intercept(request, response) {
      if (request.method !== 'PUT' || !request.url?.includes('/packs/')) return false;
      busyUntil ??= performance.now() + BUSY_MS;
      if (performance.now() > busyUntil) return false;
      request.resume().on('end', () => response.writeHead(503).end());
      return true;
    },
    corrupts({ method, url }) {
      if (this.hasCorrupted || method !== 'PUT' || !url?.includes('/packs/')) return false;
      this.hasCorrupted = true;
      return true;
    },
  };
}

test('buckets that are busy and then get a damaged body lose nothing, under either CORS rule', async ({
  page,
  tryOut,
  garage,
  makeFile,
}) => {
  const routes = await Promise.all(
    [{}, FIRST_RULE, FIRST_RULE].map(async (rule) => {
      const bucket = await garage.createBucket();
      await setCors(bucket, [{ ...corsRuleFor(tryOut.origin), ...rule }]);
      const faults = troubles();
      const server = createServer(forwardTo(bucket.endpoint, faults)).listen(0, '127.0.0.1');
      await once(server, 'listening');
      const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      return { faults, server, config: { ...bucket, endpoint } };
    }),
  );
  try {
    const providers = routes.map(({ config }) => config);
    const file = makeFile('buckets.json', JSON.stringify({ providers }));
    const vault = await createVault({ providers }, { keyless: true });
    // Creating the vault has met them too.
    for (const { faults } of routes) faults.restart();
    const drive = new DrivePage(page);
    await drive.openKit(tryOut.origin, file);
    await drive.pick(makeFile('scan.bin', randomBytes(MIB)));
    await expect(drive.transfer).toContainText('survives the loss of any one provider');
    expect(routes.map(({ faults }) => faults.hasCorrupted)).toEqual([true, true, true]);
    await vault.refresh();
    expect(await vault.list()).toMatchObject([{ name: 'scan.bin' }]);
    expect(await vault.verify()).toEqual({ verdict: 'sound', survives: 1 });
    await vault.close();
  } finally {
    for (const { server } of routes) server.close().closeAllConnections();
  }
});
