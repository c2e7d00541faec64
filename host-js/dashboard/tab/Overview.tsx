import type { ReactNode } from "react";

import { Chart, type Column } from "../ui/Chart.js";
import { count, milliseconds, moment, short, signed, whole } from "../ui/format.js";
import { Button, Card } from "../ui/kit.js";
import { Blank, Fact, Name, Panel, Prose, Tag } from "../ui/parts.js";
import type { Miss, Platform, Request, Savings, Status } from "./documents.js";
import { Fix } from "./Fix.js";
import { Loaded, useLoading } from "./loading.js";
import { Misses } from "./Misses.js";
import { NothingLogged, unlogged } from "./NothingLogged.js";
import { Problems } from "./Problems.js";
import { useChoice } from "./profile.js";

const PERIODS = [7, 30, 90, 365];
const DAY = 86_400_000;
const FEWEST_DAYS = 7;
const MOST_ROWS = 5;

interface Props {
  status?: Status;
  platforms: Platform[];
  onPreview: () => void;
}

export function Overview({ status, platforms, onPreview }: Props) {
  const [days, setDays] = useChoice("period", 30);
  const loading = useLoading<Savings>(`/savings?days=${days}`);
  return (
    <>
      {status && <Problems status={status} />}
      <Loaded from={loading} what="the savings" note="A long log takes a while to count, but only once.">
        {(savings) => (
          <>
            <div className="ts-line ts-spread">
              <p className="ts-hint">
                {scope(savings)} {savings.last_request_at && <Prose>{unlogged(platforms)}</Prose>}
              </p>
              <select
                aria-label="Period"
                value={days}
                onChange={({ target }) => setDays(Number(target.value))}
              >
                {PERIODS.map((period) => (
                  <option key={period} value={period}>
                    Last {period} days
                  </option>
                ))}
              </select>
            </div>
            {savings.requests || savings.recent.length ? (
              <Figures savings={savings} />
            ) : (
              <NoFigures savings={savings} platforms={platforms} onPreview={onPreview} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

/** Stands in for the figures of a period in which nothing was slimmed. */
function NoFigures({ savings, platforms, onPreview }: { savings: Savings } & Omit<Props, "status">) {
  const { days, left_out, last_request_at: last } = savings;
  if (left_out.dry_run.requests) {
    const text = "These requests went out unchanged. Set `dry_run` to false to start saving.";
    return <Blank title="Only a dry run so far" text={text} />;
  }
  if (last) {
    return (
      <Blank
        title={`Nothing logged in the last ${days} days`}
        text={`The latest request is from ${moment(last)}.`}
      />
    );
  }
  return (
    <NothingLogged platforms={platforms}>
      <Button onClick={onPreview}>Try a message in the preview</Button>
    </NothingLogged>
  );
}

/** What the figures count, and what they leave out. */
function scope({
  requests,
  conversations,
  caveats,
  forecast,
  left_out: { dry_run: dry, no_usage_reported: silent, failed },
}: Savings): string {
  const removed = (tokens: number) => `about ${whole(tokens)} schema tokens`;
  return [
    requests && `${count(requests, "request")} in ${count(conversations, "conversation")}.`,
    ...caveats,
    forecast?.summary,
    !forecast &&
      dry.requests &&
      `A dry run of ${count(dry.requests, "request")} would have removed ${removed(dry.estimated_schema_tokens_removed)}.`,
    silent.requests &&
      `Not priced, as the provider reported no usage: ${count(silent.requests, "request")}, ` +
        `with ${removed(silent.estimated_schema_tokens_removed)} removed.`,
    failed.requests &&
      `Not priced, as the provider refused or did not answer: ${count(failed.requests, "request")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function Figures({ savings }: { savings: Savings }) {
  const { estimated, reported, misses, loss, unused_reveals: unused, overhead_ms: overhead } = savings;
  const missed = misses.reduce((sum, miss) => sum + miss.misses, 0);
  const isPriced = savings.requests > 0;
  const spread = (miss: Miss) =>
    miss.misses === 1
      ? "once"
      : `${whole(miss.misses)} times in ${count(miss.conversations, "conversation")}`;
  return (
    <>
      {loss && (
        <Panel title="Why it cost more" className="ts-problems" aside={<Fix {...loss} />}>
          <p>
            <Prose>{`${savings.summary} ${loss.message}`}</Prose>
          </p>
        </Panel>
      )}
      <div className="ts-tiles">
        <Tile title="Net saving" basis="estimate" value={isPriced ? short(estimated.net_saved) : "–"}>
          {isPriced
            ? `input tokens, ${whole(Math.abs(estimated.net_saved_percent))}% ${loss ? "more" : "less"} than Hermes alone`
            : "needs reported usage"}
        </Tile>
        <Tile
          title="Cache hit rate"
          basis="reported"
          value={isPriced ? `${whole(reported.cache_hit_percent)}%` : "–"}
        >
          {short(reported.cache_read_tokens)} prompt tokens from cache
        </Tile>
        <Tile title="Misses" basis="counted" value={whole(missed)}>
          {missed ? "tools needed but not sent" : "every tool used had been sent"}
        </Tile>
        <Tile
          title="Overhead"
          basis="measured"
          value={overhead.median === null ? "–" : milliseconds(overhead.median)}
        >
          {overhead.p95 === null ? "not logged" : `median; 95% within ${milliseconds(overhead.p95)}`}
        </Tile>
      </div>
      <div className="ts-halves">
        <Panel title="Net saving per day" aside={<Tag>estimate</Tag>}>
          <Chart title="Net saving per day, in input tokens" columns={byDay(savings)} />
        </Panel>
        <Panel title="Tool tokens per request" aside={<Tag>estimate</Tag>}>
          <Chart
            title="Tokens of tool schemas in the latest requests"
            columns={savings.recent.map(byRequest)}
          >
            <span className="ts-key ts-value">sent</span>
            <span className="ts-key ts-against">Hermes alone</span>
            {savings.recent.some(({ failed }) => failed) && <span className="ts-key ts-loss">failed</span>}
          </Chart>
        </Panel>
        <Panel title="How the saving adds up" aside={<Tag>estimate</Tag>}>
          <dl className="ts-ledger">
            <Fact term="Schemas not sent, at the price they would have had">
              {signed(estimated.schemas_saved)}
            </Fact>
            <Fact term="Look-ups that Hermes would make">{signed(estimated.hermes_lookups_spared)}</Fact>
            <Fact term="Extra requests to find a tool">{signed(0 - estimated.recovery_cost)}</Fact>
            <Fact term="Prompt cache lost">{signed(0 - estimated.cache_loss)}</Fact>
            <Fact term="Net saving, in input tokens">{signed(estimated.net_saved)}</Fact>
            {savings.money?.unpriced_models.length === 0 && (
              <Fact term="Net saving, in dollars">{savings.money.net_saved.toFixed(2)}</Fact>
            )}
          </dl>
          <details className="ts-hint">
            <summary>How this is worked out</summary>
            <p>{savings.notes.join(" ")}</p>
          </details>
        </Panel>
        <Panel title="Most missed">
          {missed ? (
            <Misses misses={misses.slice(0, MOST_ROWS)} describe={spread} />
          ) : (
            <p className="ts-hint">
              A tool is listed here when the model has to look it up, or calls it unseen.
            </p>
          )}
        </Panel>
        {unused.length > 0 && <Unused reveals={unused} />}
      </div>
    </>
  );
}

function Unused({ reveals }: { reveals: Savings["unused_reveals"] }) {
  const cost = reveals.reduce((sum, reveal) => sum + reveal.cost, 0);
  return (
    <Panel title="Revealed and never used" className="ts-wide" aside={<Tag>estimate</Tag>}>
      <p className="ts-hint">
        {count(reveals.length, "tool")} cost {whole(cost)} input tokens in this way. The saving above allows
        for that.
      </p>
      <ul className="ts-rows">
        {reveals.slice(0, MOST_ROWS).map(({ tool, conversations, cost }) => (
          <li key={tool}>
            <div className="ts-line">
              <Name>{tool}</Name>
              <span className="ts-hint">in {count(conversations, "conversation")}</span>
            </div>
            {whole(cost)} tokens
          </li>
        ))}
      </ul>
    </Panel>
  );
}

function Tile({
  title,
  basis,
  value,
  children,
}: {
  title: string;
  basis: string;
  value: string;
  children: ReactNode;
}) {
  return (
    <Card className="ts-tile" role="group" aria-label={title}>
      <div className="ts-line ts-spread">
        <h4>{title}</h4>
        <Tag>{basis}</Tag>
      </div>
      <strong>{value}</strong>
      <p className="ts-hint">{children}</p>
    </Card>
  );
}

/** Every day from the first with a request, idle ones too. The dates are the server's. */
function byDay({ daily, today }: Savings): Column[] {
  const last = Date.parse(today);
  const length = Math.max((last - Date.parse(daily[0]?.date ?? today)) / DAY + 1, FEWEST_DAYS);
  return Array.from({ length }, (_, at) => {
    const date = new Date(last - (length - 1 - at) * DAY);
    const day = daily.find((totals) => Date.parse(totals.date) === date.getTime());
    return {
      label: date.toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" }),
      value: day?.estimated.net_saved ?? 0,
      reading: day
        ? `${signed(day.estimated.net_saved)} tokens over ${count(day.requests, "request")}, ` +
          `${whole(day.reported.cache_hit_percent)}% from cache`
        : "no requests",
    };
  });
}

function byRequest({
  timestamp,
  failed,
  approx_tokens_before: before,
  approx_tokens_after: after,
}: Request): Column {
  return {
    label: moment(timestamp),
    value: after,
    against: before,
    isBad: failed,
    reading: `${whole(after)} of ${whole(before)} tokens${failed ? "; refused or not answered" : ""}`,
  };
}
