// BullMQ, which keeps finished jobs by default. The actions mirror driver.py and stamps.py.

const { appendFileSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { Queue, Worker } = require("bullmq");

const UNTIMED = 0;
const connection = { path: process.env.BENCH_REDIS_SOCKET };

const microseconds = () => Math.round((performance.timeOrigin + performance.now()) * 1000);
const enqueue = (queue, n) => queue.add("noop", { n });
const enqueueMany = (queue, length) =>
  queue.addBulk(Array.from({ length }, () => ({ name: "noop", data: { n: UNTIMED } })));

const withQueue =
  (action) =>
  async (...args) => {
    const queue = new Queue("bench", { connection });
    await queue.waitUntilReady();
    const result = await action(queue, ...args);
    await queue.close();
    return result;
  };

async function fill(queue, count, batch) {
  for (let done = 0; done < count; done += batch) {
    await enqueueMany(queue, Math.min(batch, count - done));
  }
}

async function flood(queue, callers, batch, warmUp, seconds) {
  async function burst(duration) {
    const start = performance.now();
    let jobs = 0;
    async function keepCalling() {
      while (performance.now() < start + duration * 1000) {
        await (batch === 1 ? enqueue(queue, UNTIMED) : enqueueMany(queue, batch));
        jobs += batch;
      }
    }
    await Promise.all(Array.from({ length: callers }, keepCalling));
    return [jobs, (performance.now() - start) / 1000];
  }

  const [untimed] = await burst(warmUp);
  const [timed, elapsed] = await burst(seconds);
  return { rate: timed / elapsed, jobs: untimed + timed };
}

async function trickle(queue, count, shortestGap, longestGap) {
  for (let sent = 0; sent < count; sent++) {
    await enqueue(queue, microseconds());
    await sleep((shortestGap + Math.random() * (longestGap - shortestGap)) * 1000);
  }
}

async function work(slots) {
  let first = true;
  async function noop({ data }) {
    if (first || data.n !== UNTIMED) {
      first = false;
      appendFileSync(process.env.BENCH_STAMPS, `${data.n} ${microseconds()}\n`);
    }
  }
  await new Worker("bench", noop, { connection, concurrency: slots, autorun: false }).run();
}

const actions = { fill: withQueue(fill), flood: withQueue(flood), trickle: withQueue(trickle), work };
const [action, ...args] = process.argv.slice(2);
actions[action](...args.map((arg) => JSON.parse(arg))).then((result) =>
  console.log(JSON.stringify(result ?? null)),
);
