import { sentence } from "../ui/format.js";
import { Button } from "../ui/kit.js";
import { Panel, Prose, Tag } from "../ui/parts.js";
import { useActions } from "./actions.js";
import type { Advice, Status } from "./documents.js";
import { useLoading } from "./loading.js";

/** Set-up advice. It takes no room while nothing is wrong. */
export function Problems({ status }: { status: Status }) {
  const { propose } = useActions();
  const { value } = useLoading<{ advisor: { recommendations: Advice[] } }>("/advisor");
  const advice = value?.advisor.recommendations.filter(({ severity }) => severity === "warn") ?? [];
  const checks = Object.entries(status.doctor.checks);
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
        {advice.map(({ id, message, settings }) => (
          <li key={id}>
            <Tag tone="warn">advice</Tag>
            <p>
              <Prose>{message}</Prose>
            </p>
            {Object.keys(settings).length > 0 && (
              <Button outlined onClick={() => propose("/advisor/apply", { recommended_config: settings })}>
                Review the fix
              </Button>
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
