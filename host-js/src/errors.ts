/** The errors that Tool Slimmer throws. Each message names the cause and the fix, and quotes no prompt. */

/** The base of every error below. */
export class ToolSlimmerError extends Error {
  override name = "ToolSlimmerError";
}

/** Tools, a history or a vector cannot be used. */
export class InputError extends ToolSlimmerError {
  override name = "InputError";
}

/** A setting has a value that cannot be used. */
export class SettingsError extends InputError {
  override name = "SettingsError";
}

/** The catalog has over 50,000 tools or 64 MiB. */
export class LimitError extends InputError {
  override name = "LimitError";
}

/** The component could not be loaded, or it ran out of memory. */
export class ComponentError extends ToolSlimmerError {
  override name = "ComponentError";
}

/** One line for a log. Only our own messages are known to quote no prompt; others give their kind. */
export function describe(error: unknown): string {
  if (error instanceof ToolSlimmerError) return `${error.name}: ${error.message}`;
  return error instanceof Error ? error.name : typeof error;
}
