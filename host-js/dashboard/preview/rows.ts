/** Sorts a forecast's tools into the lists that the page shows. */

import { FOR_MESSAGE } from "../ui/words.js";
import type { Forecast, ToolGrounds } from "./types.js";

const MOST_SENT = 12;
const MOST_MISSED = 3;
/** A tool that is sent whatever the message is gets a row when its score reaches this share of the best. */
const NOTABLE = 0.7;

export interface Rows {
  best: number;
  /** The tools that are shown with their grounds: sent, just missed, and looked up. */
  chosen: ToolGrounds[];
  missed: ToolGrounds[];
  found: ToolGrounds[];
  /** The others that are sent. */
  rest: ToolGrounds[];
}

/** An empty message has scores too, from habit alone, and they would only puzzle. */
export function rowsOf({ tools }: Forecast, sought: string[], isEmpty: boolean): Rows {
  const best = tools[0]?.ranking?.score ?? 0;
  const sent = tools.filter((tool) => tool.sent && tool.why !== "bridge");
  const isNotable = ({ why, ranking }: ToolGrounds) =>
    FOR_MESSAGE.includes(why) || (!isEmpty && ranking && ranking.score >= NOTABLE * best);
  const chosen = sent.filter(isNotable).slice(0, MOST_SENT);
  return {
    best,
    chosen,
    missed: tools.filter((tool) => !isEmpty && !tool.sent && tool.ranking).slice(0, MOST_MISSED),
    found: sought.flatMap((name) => tools.find((tool) => tool.name === name) ?? []),
    rest: sent.filter((tool) => !chosen.includes(tool)),
  };
}
