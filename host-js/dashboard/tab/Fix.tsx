import { Button } from "../ui/kit.js";
import { useActions } from "./actions.js";
import type { Remedy } from "./documents.js";

/** The button that follows advice, if a change of settings does. */
export function Fix({ settings, pin, platform }: Remedy) {
  const { propose } = useActions();
  if (!Object.keys(settings).length) return null;
  const review = () =>
    pin?.length
      ? propose("/settings", { platform, values: { pin } })
      : propose("/advisor/apply", { recommended_config: settings });
  return (
    <Button outlined onClick={review}>
      Review the fix
    </Button>
  );
}
