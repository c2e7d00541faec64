/** The page's side of the worker. */

import { messageOf } from "../ui/format.js";
import type { Answer, Calls, Opened, Question, Reply, Source, Vectors, Wanted } from "./types.js";

export type Embed = (wanted: Wanted) => Promise<Vectors>;

/** What is known so far. An `answer` stays until a newer one replaces it. */
export interface Progress {
  opened?: Opened;
  answer?: Answer;
  /** The question that `answer` or `error` is for. */
  answered?: Question;
  error?: string;
  /** Why semantic mode is ranked as hybrid, or what it is waiting for. */
  vectors?: string;
}

/** More rounds than a short conversation can need. It ends the asking if a vector never comes. */
const MOST_ROUNDS = 64;

/** What the component makes of `source`, without any question asked. */
export function inspect(source: Source): Promise<Opened> {
  return new Promise((resolve, reject) => {
    const engine = new Engine(source, undefined, ({ opened, error }) => {
      engine.close();
      if (opened) resolve(opened);
      else reject(new Error(error));
    });
  });
}

export class Engine {
  readonly #url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  readonly #worker = new Worker(this.#url);
  readonly #tell: (progress: Progress) => void;
  #embed: Embed | undefined;
  #waiting: Question | undefined;
  #idle = false;
  #closed = false;

  constructor(source: Source, embed: Embed | undefined, tell: (progress: Progress) => void) {
    this.#embed = embed;
    this.#tell = (progress) => {
      if (!this.#closed) tell(progress);
    };
    this.#call("open", source).then(
      (opened) => {
        this.#tell({
          opened,
          vectors: embed ? undefined : "This page has no embedding model, so it ranks as hybrid.",
        });
        return this.#work();
      },
      (error: unknown) => this.#tell({ error: messageOf(error) }),
    );
  }

  /** Of the questions asked while one is being answered, only the last is. */
  ask(question: Question): void {
    this.#waiting = question;
    if (this.#idle) void this.#work();
  }

  close(): void {
    this.#closed = true;
    this.#worker.terminate();
    URL.revokeObjectURL(this.#url);
  }

  async #work(): Promise<void> {
    this.#idle = false;
    for (let question; (question = this.#waiting);) {
      this.#waiting = undefined;
      try {
        this.#tell({ answer: await this.#answer(question), answered: question, error: undefined });
      } catch (error) {
        this.#tell({ answered: question, error: messageOf(error) });
      }
    }
    this.#idle = true;
  }

  async #answer(question: Question): Promise<Answer> {
    for (let round = 0; ; round++) {
      const embed = round < MOST_ROUNDS ? this.#embed : undefined;
      const result = await this.#call("ask", question, Boolean(embed));
      if ("forecast" in result) return result;
      try {
        if (result.ofTools) this.#tell({ vectors: "Embedding the tools. The first time takes a while." });
        await this.#call("supply", result, (await embed?.(result)) ?? {});
        this.#tell({ vectors: undefined });
      } catch (error) {
        this.#embed = undefined;
        this.#tell({ vectors: `Ranked as hybrid: ${messageOf(error)}` });
      }
    }
  }

  /** One call at a time. */
  #call<Name extends keyof Calls>(name: Name, ...values: Parameters<Calls[Name]>) {
    return new Promise<Awaited<ReturnType<Calls[Name]>>>((resolve, reject) => {
      this.#worker.onerror = () =>
        reject(new Error("the browser stopped the preview's worker; reload the page"));
      this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if ("error" in data) reject(new Error(data.error));
        else resolve(data.result as Awaited<ReturnType<Calls[Name]>>);
      };
      this.#worker.postMessage([name, values]);
    });
  }
}
