import { type ReactNode, useState } from "react";

import { Chart, type Column } from "../ui/Chart.js";
import { count, milliseconds, moment, short, signed, whole } from "../ui/format.js";
import { Button, Card } from "../ui/kit.js";
import { Blank, Fact, Panel, Tag } from "../ui/parts.js";
import type { Miss, Request, Savings, Status } from "./documents.js";
import { Loaded, useLoading } from "./loading.js";
import { Misses } from "./Misses.js";
import { Problems } from "./Problems.js";

const PERIODS = [7, 30, 90];
const DAY = 86_400_000;
const FEWEST_DAYS = 7;

export function Overview({ status, onPreview }: { status?: Status; onPreview: () => void }) {
  const [days, setDays] = useState(30);
  const loading = useLoading<Savings>(`/savings?days=${days}`);
  return (
    <>
      {status && <Problems status={status} />}
      <Loaded from={loading} what="the savings">
        {(savings) => (
          <>
            <div className="ts-line ts-spread">
              <p className="ts-hint">{scope(savings)}</p>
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
            {savings.recent.length ? (
              <Figures savings={savings} pins={status?.config?.always_include ?? []} />
            ) : (
              <Blank
                title="Nothing slimmed yet"
                text="Talk to Hermes, and what each request saved shows here."
              >
                <Button onClick={onPreview}>Try a message in the preview</Button>
              </Blank>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

/** What the figures count, and what they leave out. */
function scope({
  requests,
  conversations,
  left_out: { dry_run: dry, no_usage_reported: silent },
}: Savings): string {
  const removed = (tokens: number) => `about ${whole(tokens)} schema tokens`;
  return [
    requests && `${count(requests, "request")} in ${count(conversations, "conversation")}.`,
    dry.requests &&
      `A dry run of ${count(dry.requests, "request")} would have removed ${removed(dry.estimated_schema_tokens_removed)}.`,
    silent.requests &&
      `Not priced, as the provider reported no usage: ${count(silent.requests, "request")}, ` +
        `with ${removed(silent.estimated_schema_tokens_removed)} removed.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function Figures({ savings, pins }: { savings: Savings; pins: string[] }) {
  const { estimated, reported, misses, overhead_ms: overhead } = savings;
  const missed = misses.reduce((sum, miss) => sum + miss.misses, 0);
  const isPriced = savings.requests > 0;
  const spread = (miss: Miss) =>
    miss.misses === 1
      ? "once"
      : `${whole(miss.misses)} times in ${count(miss.conversations, "conversation")}`;
  return (
    <>
      <div className="ts-tiles">
        <Tile title="Net saving" basis="estimate" value={isPriced ? short(estimated.net_saved) : "–"}>
          {isPriced
            ? `input tokens, ${whole(estimated.net_saved_percent)}% of Hermes alone`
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
          </dl>
          <details className="ts-hint">
            <summary>How this is worked out</summary>
            <p>{savings.notes.join(" ")}</p>
          </details>
        </Panel>
        <Panel title="Most missed">
          {missed ? (
            <Misses misses={misses.slice(0, 5)} pins={pins} describe={spread} />
          ) : (
            <p className="ts-hint">
              A tool is listed here when the model has to look it up, or calls it unseen.
            </p>
          )}
        </Panel>
      </div>
    </>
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

function byRequest({ timestamp, approx_tokens_before: before, approx_tokens_after: after }: Request): Column {
  return {
    label: moment(timestamp),
    value: after,
    against: before,
    reading: `${whole(after)} of ${whole(before)} tokens`,
  };
}
