/** Lets the page draw and take input. Unlike a timer, a message is not held back in a hidden tab. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(undefined);
  });
}

/** Well under what a person notices, even with a garbage collection added. */
export const SLICE_MS = 12;

export type Breathe = () => Promise<void> | undefined;

/** Await the function in a long loop: whenever its time is up, the page gets a turn. */
export function timeSlices(sliceMs = SLICE_MS): Breathe {
  let endsAt = performance.now() + sliceMs;
  const startNext = (): void => {
    endsAt = performance.now() + sliceMs;
  };
  return () => (performance.now() < endsAt ? undefined : nextTask().then(startNext));
}
