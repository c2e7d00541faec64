import { sentence } from "../ui/format.js";
import { Panel, Prose, Tag } from "../ui/parts.js";
import type { Advice, Status } from "./documents.js";
import { Fix } from "./Fix.js";
import { useLoading } from "./loading.js";

/** Set-up advice. It takes no room while nothing is wrong. */
export function Problems({ status }: { status: Status }) {
  const { value } = useLoading<{ advisor: { recommendations: Advice[] } }>("/advisor");
  // The figures below explain a loss, for the period that they show.
  const advice =
    value?.advisor.recommendations.filter(({ id, severity }) => severity === "warn" && id !== "mend_loss") ??
    [];
  const checks = Object.entries(status.doctor.checks).filter(([name]) => name !== "bill");
  // A failure causes warnings of its own, which would bury it.
  const worst = checks.some(([, check]) => check.status === "fail") ? "fail" : "warn";
  const faults = checks.filter(([, check]) => check.status === worst);
  if (!faults.length && !advice.length) return null;

  return (
    <Panel title="Needs attention" className="ts-problems">
      <ul className="ts-rows">
        {faults.map(([name, { message }]) => (
          <li key={name}>
            <Tag tone={worst === "fail" ? "bad" : "warn"}>{worst === "fail" ? "broken" : "check"}</Tag>
            <p>
              <Prose>{sentence(message)}</Prose>
            </p>
          </li>
        ))}
        {advice.map((item) => (
          <li key={item.id}>
            <Tag tone="warn">advice</Tag>
            <p>
              <Prose>{item.message}</Prose>
            </p>
            <Fix {...item} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}
