// As calls.py, for JavaScript: `node calls.mjs NAME URL` prints the milliseconds cold and warm.
import { readFileSync } from "node:fs";

const [name, url] = process.argv.slice(2);
const request = JSON.parse(readFileSync("request.json", "utf8"));
const settings = { fail_open: false };
const ours = () => import("../../../host-js/dist/index.js");
const asking = (content) => ({ ...request, messages: request.messages.with(-1, { role: "user", content }) });

const client = (send) => async (text) => {
  const init = { method: "POST", headers: { "content-type": "application/json" } };
  const response = await send(`${url}/v1/chat/completions`, { ...init, body: JSON.stringify(asking(text)) });
  if (!response.ok) throw new Error(await response.text());
  await response.json();
};

const setUps = {
  async selector() {
    const { Selector, load } = await ours();
    await load();
    const selector = new Selector(request.tools);
    return (text) => selector.select(text);
  },
  async rewriter() {
    const rewriter = new (await ours()).Rewriter(settings);
    return (text) => rewriter.rewrite(asking(text), "conversation");
  },
  serializer: () => (text) => JSON.stringify(asking(text)),
  client: () => client(fetch),
  createFetch: async () => client((await ours()).createFetch(settings)),
};

let started = performance.now();
const [call, times] = [await setUps[name](), []];
// V8 goes on compiling during the first twenty calls or so.
while (times.length < 60) {
  await call(`Post that on Slack, take ${times.length}`);
  times.push(performance.now() - started);
  started = performance.now();
}
const [cold, ...warm] = times;
console.log(JSON.stringify([cold, warm.sort((a, b) => a - b)[warm.length >> 1]]));
