import type { ReactNode } from "react";

import type { ToolReport } from "../../src/binding/index.js";
import { count, signed, whole, wordsFor } from "../ui/format.js";
import { Fact, Link, Name, Names, Tag } from "../ui/parts.js";
import { FAMILIES, familyOf, LEFT_OUT, REASONS } from "../ui/words.js";
import type { Answer, Forecast } from "./types.js";

const MOST_SENT = 12;
const MOST_MISSED = 4;
/** A pin is listed with its score when that reaches this share of the best. It is sent either way. */
const NOTABLE = 0.7;

interface Props extends Answer {
  /** The number of tools in the catalog. */
  total: number;
  isEmpty: boolean;
  onPin: (name: string) => void;
}

export function Outcome({ forecast, saved, total, isEmpty, onPin }: Props) {
  const sent = new Set(forecast.sent);
  const fresh = new Set(forecast.brought.at(-1));
  const isFirst = forecast.brought.length === 1;
  const best = forecast.reports[0]?.score ?? 0;
  const isPin = (tool: ToolReport) => tool.why === "always_include";
  const chosen = forecast.reports
    .filter((tool) => sent.has(tool.name) && (!isPin(tool) || tool.score >= NOTABLE * best))
    .slice(0, MOST_SENT);
  const missed = forecast.reports.filter(({ name }) => !sent.has(name)).slice(0, MOST_MISSED);
  const listed = new Set(chosen.map(({ name }) => name));

  function standing(tool: ToolReport) {
    if (isPin(tool)) return <Tag>pinned</Tag>;
    if (!fresh.has(tool.name)) return <Tag>already sent</Tag>;
    if (tool.why === "named") return <Tag tone="good">named</Tag>;
    return isFirst ? null : <Tag tone="good">revealed</Tag>;
  }

  return (
    <>
      <Totals forecast={forecast} total={total} />
      {saved && <Difference forecast={forecast} saved={saved} />}
      <section aria-label="Sent for this message">
        <h4>Sent for this message</h4>
        {(forecast.whole || !chosen.length) && (
          <p className="ts-hint">
            {isEmpty && !forecast.whole ? "Type a message to see its tools." : cause(forecast)}
          </p>
        )}
        <ol className="ts-scores">
          {chosen.map((tool) => (
            <Score key={tool.name} tool={tool} best={best}>
              {standing(tool)}
            </Score>
          ))}
        </ol>
      </section>
      {missed.length > 0 && (
        <section aria-label="Just missed">
          <h4>Just missed</h4>
          <ol className="ts-scores ts-missed">
            {missed.map((tool) => (
              <Score key={tool.name} tool={tool} best={best}>
                <span className="ts-line ts-hint">
                  {wordsFor(LEFT_OUT, tool.why)}
                  <Link label={`Pin ${tool.name}`} onClick={() => onPin(tool.name)}>
                    Pin
                  </Link>
                </span>
              </Score>
            ))}
          </ol>
        </section>
      )}
      {chosen.length + missed.length > 0 && (
        <p className="ts-legend">
          {Object.entries(FAMILIES).map(([family, { title }]) => (
            <span key={family} className={`ts-key ts-of-${family}`}>
              {title}
            </span>
          ))}
        </p>
      )}
      <dl className="ts-facts ts-ruled">
        <Fact term="Also sent">
          <Names names={forecast.sent.filter((name) => !listed.has(name))} />
        </Fact>
        {forecast.bridge.length > 0 && (
          <Fact term="To find more">
            <Names names={forecast.bridge} />
          </Fact>
        )}
      </dl>
    </>
  );
}

/** The planner's reason is that of the head, so it speaks of the first message alone. */
function cause({ whole, reason, brought }: Forecast): string {
  return whole || brought.length === 1
    ? `${wordsFor(REASONS, reason)}.`
    : "This message calls for no further tool.";
}

function Totals({
  forecast: { sent, tokensBefore, tokensAfter },
  total,
}: {
  forecast: Forecast;
  total: number;
}) {
  const share = tokensAfter / Math.max(tokensBefore, 1);
  return (
    <div className="ts-totals" role="status" aria-label="Totals">
      <p>
        <strong>{whole(sent.length)}</strong> of {count(total, "tool")}
      </p>
      <p>
        <strong>{whole(tokensAfter)}</strong> of {whole(tokensBefore)} tokens without Tool Slimmer
      </p>
      <p>
        <strong className={share < 1 ? "ts-good" : ""}>{Math.floor(100 * Math.abs(1 - share))}%</strong>{" "}
        {whole(Math.abs(tokensBefore - tokensAfter))} {share > 1 ? "more" : "saved"} per request
      </p>
      <span className="ts-meter">
        <span style={{ width: `${100 * Math.min(share, 1)}%` }} />
      </span>
    </div>
  );
}

function Difference({ forecast, saved }: Required<Answer>) {
  const [now, before] = [new Set(forecast.sent), new Set(saved.sent)];
  const added = forecast.sent.filter((name) => !before.has(name));
  const dropped = saved.sent.filter((name) => !now.has(name));
  const tokens = forecast.tokensAfter - saved.tokensAfter;
  return (
    <section className="ts-difference" aria-label="Difference">
      <dl className="ts-facts">
        <Fact term="Your changes">
          {added.length || dropped.length || tokens
            ? `${signed(tokens)} tokens per request`
            : "make no difference to this message"}
        </Fact>
        {added.length > 0 && (
          <Fact term="Add">
            <Names names={added} tone="good" />
          </Fact>
        )}
        {dropped.length > 0 && (
          <Fact term="Drop">
            <Names names={dropped} tone="bad" />
          </Fact>
        )}
      </dl>
    </section>
  );
}

function Score({ tool, best, children }: { tool: ToolReport; best: number; children: ReactNode }) {
  const parts = Object.entries(tool.parts).sort(([, a], [, b]) => b - a);
  const words = [...new Set(tool.matches)].slice(0, 8).join(", ");
  const sumOf = (family: string) =>
    parts.reduce((sum, [label, value]) => (familyOf(label) === family ? sum + value : sum), 0);
  return (
    <li>
      <div className="ts-line">
        <Name>{tool.name}</Name>
        <span className="ts-matches">{words && <q title={`The words that count: ${words}`}>{words}</q>}</span>
        {children}
      </div>
      <span className="ts-stack" aria-hidden>
        {Object.keys(FAMILIES).map((family) => (
          <span
            key={family}
            className={`ts-of-${family}`}
            style={{ width: `${(100 * sumOf(family)) / (best || 1)}%` }}
          />
        ))}
      </span>
      <b aria-label={`score ${tool.score.toFixed(1)}`}>{tool.score.toFixed(1)}</b>
      <p className="ts-parts">
        {parts
          .filter(([, value]) => value >= 0.05)
          .map(([label, value]) => (
            <span key={label} className={`ts-key ts-of-${familyOf(label)}`}>
              {label} {value.toFixed(1)}
            </span>
          ))}
        <span className="ts-size">{whole(tool.tokens)} tokens</span>
      </p>
    </li>
  );
}
