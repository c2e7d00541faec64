/** The worker's bundle, as text. build.js supplies these three. */
declare const WORKER_SOURCE: string;
/** The component as base64, and the example catalog as JSON. Only the static page has them. */
declare const COMPONENT_BASE64: string;
declare const EXAMPLE_CATALOG: string;

declare module "*.css";

/** What Hermes's dashboard gives its plugins. The static page has none of it. */
interface Window {
  __HERMES_PLUGIN_SDK__?: {
    components: import("./ui/kit.js").Kit;
    /** Since Hermes 0.17. */
    authedFetch?: (path: string, init: RequestInit) => Promise<Response>;
  };
  __HERMES_PLUGINS__?: { register(name: string, page: import("react").ComponentType): void };
  __HERMES_BASE_PATH__?: string;
  __HERMES_SESSION_TOKEN__?: string;
}
