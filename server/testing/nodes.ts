import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LocalNode, type NodeConfig } from '../node/local-node.ts';

export type TestNode = LocalNode;

export interface TestNodes {
  nodes: TestNode[];
  configs: NodeConfig[];
  /** Stops every node and deletes its data. */
  close(): Promise<void>;
}

/** Real storage nodes, "Node 1" onwards, each on a free loopback port with a temporary folder. */
export async function startTestNodes(count: number): Promise<TestNodes> {
  const folder = await mkdtemp(join(tmpdir(), 'strew-nodes-'));
  const nodes: TestNode[] = [];
  const close = async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    await rm(folder, { recursive: true, force: true });
  };
  try {
    for (let number = 1; number <= count; number++) {
      nodes.push(await LocalNode.launch(`Node ${number}`, join(folder, `node-${number}`), 0));
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { nodes, configs: nodes.map((node) => node.config), close };
}

/** Starts the node again with a new token, and gives that. */
export async function rotateToken(node: TestNode): Promise<string> {
  await node.stop();
  node.config.token = randomBytes(24).toString('hex');
  await node.start();
  return node.config.token;
}
