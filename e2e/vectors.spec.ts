import { expect, test } from '@playwright/test';
import { type ServedPage, servePage } from '../bench/harness/serve-page.ts';
import { CORE_BUILDS } from '../web/engine/core/core.ts';
import { SCHEMES } from '../web/engine/schemes/registry.ts';
import { loadVectors } from '../web/testing/vectors/load.ts';
import { expectedOutcomes } from '../web/testing/vectors/run.ts';

let served: ServedPage;

test.beforeAll(async () => {
  served = await servePage(new URL('vectors/', import.meta.url));
});

test.afterAll(() => served.close());

for (const build of CORE_BUILDS) {
  test(`every scheme's frozen vectors, on the ${build} build`, async ({ page }) => {
    await page.goto(served.url);
    for (const vector of SCHEMES.flatMap(({ id }) => loadVectors(id))) {
      const outcomes = await page.evaluate((job) => runVectorOn(job.build, job.vector), {
        build,
        vector,
      });
      expect(outcomes, `${vector.stripe.scheme}: ${vector.name}`).toEqual(expectedOutcomes(vector));
    }
  });
}
