import { type ReactNode, useRef } from "react";

import { wordsFor } from "../ui/format.js";
import { Fact, Link, Names } from "../ui/parts.js";
import { GROUPS, HIDDEN_DESPITE_PIN, REASONS } from "../ui/words.js";
import type { Rows } from "./rows.js";
import { Score } from "./Score.js";
import type { Forecast, ToolGrounds } from "./types.js";

interface Props {
  forecast: Forecast;
  rows: Rows;
  isEmpty: boolean;
  /** The field in which a tool is looked up. */
  search: ReactNode;
  onPin: (name: string) => void;
}

export function Outcome({ forecast, rows, isEmpty, search, onPin }: Props) {
  const sentSection = useRef<HTMLElement>(null);
  const { best, chosen, missed, found } = rows;
  const rest = Map.groupBy(rows.rest, ({ why }) => GROUPS[why] ?? "Also sent");

  function pin(name: string) {
    onPin(name);
    // The button is about to go.
    sentSection.current?.focus({ preventScroll: true });
  }

  const row = (tool: ToolGrounds) => (
    <Score key={tool.name} tool={tool} best={best}>
      {!tool.sent && !HIDDEN_DESPITE_PIN.includes(tool.why) && (
        <Link label={`Pin ${tool.name}`} onClick={() => pin(tool.name)}>
          Pin
        </Link>
      )}
    </Score>
  );

  return (
    <>
      <section ref={sentSection} tabIndex={-1} aria-label="Sent for this message">
        <h4>Sent for this message</h4>
        {(forecast.whole || !chosen.length) && (
          <p className="ts-hint">
            {isEmpty && !forecast.whole ? "Type a message to see its tools." : cause(forecast)}
          </p>
        )}
        <ol className="ts-scores">{chosen.map(row)}</ol>
      </section>
      {missed.length > 0 && (
        <section aria-label="Just missed">
          <h4>Just missed</h4>
          <ol className="ts-scores ts-missed">{missed.map(row)}</ol>
        </section>
      )}
      <dl className="ts-facts ts-ruled">
        {[...rest].map(([group, members]) => (
          <Fact key={group} term={group}>
            <Names names={members.map(({ name }) => name)} />
          </Fact>
        ))}
        {forecast.bridge.length > 0 && (
          <Fact term="To find more">
            <Names names={forecast.bridge} />
          </Fact>
        )}
      </dl>
      <section className="ts-lookup" aria-label="Any tool">
        {search}
        <ol className="ts-scores">{found.map(row)}</ol>
      </section>
    </>
  );
}

/** The planner's reason is that of the head, so it speaks of the first message alone. */
function cause({ whole, reason, turn }: Forecast): string {
  return whole || (turn === 0 && reason !== "ranked")
    ? `${wordsFor(REASONS, reason)}.`
    : "No further tool is likely enough to be needed. The model can still look any of them up.";
}
