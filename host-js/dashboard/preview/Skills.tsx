import { useEffect, useState } from "react";

import { messageOf, sentence } from "../ui/format.js";
import { Fact, Names } from "../ui/parts.js";

/** The component's report on an index of skills, at a conversation's first message. */
export interface SkillsReport {
  total: number;
  described: number;
  hinted: string[];
}

export type SkillsFor = (message: string) => Promise<{ skills: SkillsReport | null }>;

/** The server is asked only once typing has paused this long. */
const PAUSE_MS = 250;

export function Skills({ message, ask }: { message: string; ask: SkillsFor }) {
  const [{ skills, error }, setKnown] = useState<{ skills?: SkillsReport | null; error?: string }>({});
  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(() => {
      void ask(message)
        .catch((cause: unknown) => ({ error: messageOf(cause) }))
        .then((known) => isWanted && setKnown(known));
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [message, ask]);

  if (error) return <p className="ts-hint ts-warn">The skills cannot be previewed. {sentence(error)}</p>;
  if (!skills) return null;
  return (
    <dl className="ts-facts ts-ruled">
      <Fact term="Skills">{`${skills.total} listed, ${skills.described} with descriptions`}</Fact>
      <Fact term="Hinted, as a first message">
        {skills.hinted.length ? <Names names={skills.hinted} /> : "No skill"}
      </Fact>
    </dl>
  );
}
