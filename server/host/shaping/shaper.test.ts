import { describe, expect, onTestFinished, test } from 'vitest';
import { NodeProvider } from '../../../web/engine/providers/node.ts';
import { startTestNodes } from '../../testing/nodes.ts';
import { randomPack } from '../../testing/objects.ts';
import { Direction, shareFairly } from './direction.ts';
import { Shaper } from './shaper.ts';

describe('a direction, on a clock of its own', () => {
  function run(shared, lanes, milliseconds) {
    const direction = new Direction(lanes.length);
    direction.bytesPerMs = shared;
    const flows = lanes.flatMap(({ bytesPerMs, connections = 1 }, i) => {
      direction.lanes[i].bytesPerMs = bytesPerMs;
      return Array.from({ length: connections }, () => {
        const flow = { demand: 1e9, sent: 0, send: (bytes) => (flow.sent += bytes), deliver() {} };
        direction.lanes[i].flows.add(flow);
        return flow;
      });
    });
    // Uneven ticks, as on a busy machine.
    for (let now = 0, step = 1; now < milliseconds; now += step, step = (step % 9) + 1) {
      direction.tick(now, step);
    }
    return flows.map(({ sent }) => sent / milliseconds);
  }

  test('shares the link among connections, within each provider’s own rate', () => {
    const lanes = [
      { bytesPerMs: 12.5 },
      { bytesPerMs: Infinity, connections: 2 },
      { bytesPerMs: 900 },
    ];
    const [slow, ...others] = run(1000, lanes, 9000);
    expect(slow).toBeCloseTo(12.5, 1);
    for (const rate of others) expect(Math.abs(rate - 987.5 / 3)).toBeLessThan(1);
  });

  test('gives no one more than they ask', () => {
    expect(shareFairly(100, [70, 10, 70])).toEqual([45, 10, 45]);
    expect(shareFairly(Infinity, [70, 0])).toEqual([70, 0]);
  });
});

describe('in front of real nodes', () => {
  async function shapedNode(shape) {
    const { nodes, configs, close } = await startTestNodes(1);
    const shaper = await Shaper.start(configs);
    onTestFinished(() => shaper.close().then(close));
    shaper.setShape(shape);
    return { shaper, node: nodes[0], provider: new NodeProvider(shaper.providers[0]) };
  }

  test('bytes pass unchanged, and no faster than the shape allows', async () => {
    const providers = [{ upMbit: null, downMbit: 16, roundTripMs: 100 }];
    const { provider } = await shapedNode({ upMbit: 8, downMbit: null, providers });
    const { name, bytes } = await randomPack([500_000]);
    const start = performance.now();
    await provider.put(name, bytes);
    const stored = performance.now();
    const fetched = await provider.get(name, { offset: 0, length: bytes.length });
    // Only lower bounds: a busy machine cannot break those.
    expect(stored - start).toBeGreaterThan(500 + 90);
    expect(performance.now() - stored).toBeGreaterThan(250 + 90);
    expect(Buffer.compare(fetched, bytes)).toBe(0);
  });

  test('a node that is off is unreachable, and a shape must fit the nodes', async () => {
    const providers = [{ upMbit: null, downMbit: null, roundTripMs: 0 }];
    const { shaper, node, provider } = await shapedNode({
      upMbit: null,
      downMbit: null,
      providers,
    });
    await node.stop();
    await expect(provider.list('packs')).rejects.toMatchObject({ fault: 'transient' });
    expect(() => shaper.setShape({ upMbit: 1, downMbit: 1, providers: [] })).toThrow(
      /but there are 1/,
    );
  });
});
