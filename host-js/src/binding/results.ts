/** The records of `wit/api.wit`. Enum cases have underscores for hyphens, as in Python and in the logs. */

import type * as wit from "../../generated/interfaces/tool-slimmer-selector-api.js";

type Underscored<T extends string> = T extends `${infer Head}-${infer Rest}`
  ? `${Head}_${Underscored<Rest>}`
  : T;

export type Reason = Underscored<wit.Reason>;
export type Verdict = wit.Verdict;
export type Step = wit.Step;
export type Summary = wit.Summary;
export type ToolInfo = wit.ToolInfo;

/** The tools to send for one message: pins first, then by falling score. */
export interface Selection {
  names: string[];
  reason: Reason;
}

/** Why one tool was pinned, kept, dropped or excluded. `parts` add up to `score`. */
export interface ToolReport extends Omit<wit.ToolReport, "parts"> {
  parts: Record<string, number>;
}

/** A selection with its grounds. `tools` has the selected ones first. */
export interface Explanation extends Selection {
  tools: ToolReport[];
  tokensBefore: number;
  tokensAfter: number;
}

export function toSelection({ names, reason }: wit.Selection): Selection {
  return { names, reason: reason.replaceAll("-", "_") as Reason };
}

export function toExplanation({ selection, tools, tokensBefore, tokensAfter }: wit.Explanation): Explanation {
  const reports = tools.map((tool) => ({
    ...tool,
    parts: Object.fromEntries(tool.parts.map(({ label, value }) => [label, value])),
  }));
  return { ...toSelection(selection), tools: reports, tokensBefore, tokensAfter };
}
