// Ranks at each keystroke, with no server call. Serve the repository's root and open examples/browser/.
import { load, Selector } from "tool-slimmer";

await load();
const selector = new Selector([
  { name: "get_forecast", description: "Get the weather forecast for a city: rain, wind and temperature." },
  { name: "create_event", description: "Put a meeting or an appointment in the calendar." },
  { name: "send_invoice", description: "Send an invoice to a customer." },
  { name: "translate_text", description: "Translate text into another language." },
]);

const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));

function show() {
  const items = selector
    .explain(input.value, { limit: 0 })
    .tools.map(({ name, score }) =>
      Object.assign(document.createElement("li"), { textContent: `${name} ${score.toFixed(1)}` }),
    );
  document.querySelector("ol")?.replaceChildren(...items);
}

input.addEventListener("input", show);
show();
