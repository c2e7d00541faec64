const tool = (name, description, ...required) => ({
  name,
  description,
  parameters: {
    type: "object",
    properties: Object.fromEntries(required.map((key) => [key, { type: "string" }])),
    required,
  },
});

export const TOOLS = [
  tool("terminal", "Run a shell command.", "command"),
  tool("get_weather", "Get the weather forecast for a city.", "city"),
  tool("send_invoice", "Send an invoice to a customer.", "customer"),
  tool("translate_text", "Translate text into another language.", "text"),
  ...Array.from({ length: 40 }, (_, n) => tool(`widget_${n}`, "Buff a widget until it gleams. ".repeat(12))),
];

/** Vectors on one of three axes, by which only the embedder knows that "zzyzx" is about invoices. */
export const embed = async (texts) =>
  texts.map((text) => (/invoice|zzyzx/.test(text) ? [1, 0, 0] : /widget/.test(text) ? [0, 1, 0] : [0, 0, 1]));

/** A chat request with all the tools and one message. */
export const chat = (content) => ({
  messages: [{ role: "user", content }],
  tools: TOOLS.map((tool) => ({ type: "function", function: tool })),
});

export const namesSent = (exchange) => exchange.request.tools.map((tool) => tool.function.name);
