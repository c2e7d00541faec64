import "../styles/tab.css";

import { App } from "./App.js";

window.__HERMES_PLUGINS__?.register("tool-slimmer", App);
