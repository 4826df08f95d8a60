// Loaded into a command, so that it runs as if STREW_TEST_DAYS had passed on a computer that is on.
const os = require('node:os');
const { syncBuiltinESMExports } = require('node:module');

const seconds = Number(process.env.STREW_TEST_DAYS) * 86_400;
const [now, uptime] = [Date.now, os.uptime];
Date.now = () => now() + 1000 * seconds;
os.uptime = () => uptime() + seconds;
syncBuiltinESMExports();
