import { count, signed, whole } from "../ui/format.js";
import { Fact, Names, Prose } from "../ui/parts.js";
import type { Answer, Forecast } from "./types.js";

interface Props {
  forecast: Forecast;
  /** The number of tools in the catalog. */
  total: number;
  /** Why requests go out unchanged, if they do. */
  idle: string;
}

export function Totals({ forecast, total, idle }: Props) {
  const before = forecast.tokensBefore;
  const [sent, after] = idle ? [forecast.listed_alone, before] : [forecast.sent.length, forecast.tokensAfter];
  const share = before ? after / before : 1;
  return (
    <>
      <div className="ts-totals" role="status" aria-label="Totals">
        <p>
          <strong>{whole(sent)}</strong> of {count(total, "tool")}
        </p>
        <p>
          <strong>{whole(after)}</strong> of {whole(before)} tokens without Tool Slimmer
        </p>
        <p>
          <strong className={share < 1 ? "ts-good" : ""}>{Math.floor(100 * Math.abs(1 - share))}%</strong>{" "}
          {whole(Math.abs(before - after))} {share > 1 ? "more" : "saved"} per request
        </p>
        <span className="ts-meter">
          <span style={{ width: `${100 * Math.min(share, 1)}%` }} />
        </span>
      </div>
      {idle && (
        <p className="ts-aside">
          <Prose>{`Requests go out unchanged, since ${idle}.`}</Prose> The rest of this panel shows what would
          be sent otherwise: {count(forecast.sent.length, "tool")} in {whole(forecast.tokensAfter)} tokens.
        </p>
      )}
    </>
  );
}

export function Difference({ forecast, saved }: Required<Answer>) {
  const [now, before] = [new Set(forecast.sent), new Set(saved.sent)];
  const added = forecast.sent.filter((name) => !before.has(name));
  const dropped = saved.sent.filter((name) => !now.has(name));
  const tokens = forecast.tokensAfter - saved.tokensAfter;
  return (
    <section className="ts-aside" aria-label="Difference">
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
