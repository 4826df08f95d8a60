// Loaded into a command that is measured. It writes what the command used to descriptor 3.
const { readFileSync, writeSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

function report() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  // On Linux, maxRSS starts at that of the parent.
  const status = process.platform === 'linux' ? readFileSync('/proc/self/status', 'utf8') : '';
  const peakKib = Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? maxRSS);
  const seconds = (userCPUTime + systemCPUTime) / 1e6;
  writeSync(3, JSON.stringify({ seconds, peak: (peakKib * 1024) / 1e6 }));
}

if (isMainThread) process.on('exit', report);
