import type { ReactNode } from "react";

import { Blank } from "../ui/parts.js";
import type { Platform } from "./documents.js";

/** Says which platforms log nothing, if any does not. */
export function unlogged(platforms: Platform[]): string {
  const names = platforms.filter(({ log_decisions }) => !log_decisions).map(({ name }) => name);
  return names.length
    ? `Requests on ${names.join(", ")} are not logged, since \`log_decisions\` is false.`
    : "";
}

/** Stands where the log has nothing to show, and says why. */
export function NothingLogged({ platforms, children }: { platforms: Platform[]; children?: ReactNode }) {
  const [silence, idle] = [unlogged(platforms), platforms.find(({ is_loaded }) => !is_loaded)?.idle];
  const [title, text] = idle
    ? ["Nothing is logged", `${idle}. Run \`python -m tool_slimmer setup\` for it, with Hermes's Python.`]
    : silence
      ? ["Logging is off", `${silence} Set it to true to see them here.`]
      : ["No requests yet", "Talk to Hermes, and each request shows here."];
  return (
    <Blank title={title} text={text}>
      {children}
    </Blank>
  );
}
