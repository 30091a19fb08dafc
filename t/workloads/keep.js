// keep.js MIB: holds that much on the JavaScript heap.
const kept = [];

for (let i = 0; i < 16 * process.argv[2]; i++) kept.push(new Array(1 << 13).fill(0.5));
const limit = require("v8").getHeapStatistics().heap_size_limit;
console.log(`kept ${kept.length / 16} MiB, of a heap of ${Math.round(limit / 2 ** 20)} MiB`);
