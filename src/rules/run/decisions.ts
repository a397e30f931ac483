// What a person can decide about a request, with the words and the key that the terminal and the page both use.

export interface Offer {
  key: string;
  label: string;
  /** It needs words, and this asks for them. */
  asks?: string;
  /** What a person should know before they confirm it. */
  warns?: string;
  /** The same as a command, less `git loop`. */
  command(id: string): string;
}

const OFFERS = {
  approve: { key: "a", label: "Approve and land", command: (id) => `review ${id} --pass` },
  allow: { key: "a", label: "Approve", command: (id) => `approve ${id}` },
  land: { key: "a", label: "Land", command: (id) => `land ${id}` },
  answer: { key: "r", label: "Answer", asks: "Your answer", command: (id) => `reply ${id} "<answer>"` },
  reply: { key: "r", label: "Reply", asks: "What should its agent know?", command: (id) => `reply ${id} "<text>"` },
  "send-back": {
    key: "s",
    label: "Send back",
    asks: "What should change?",
    command: (id) => `review ${id} --fail --why "<what is wrong>"`,
  },
  drop: {
    key: "x",
    label: "Drop",
    warns: "It comes off loop/landed with all that needs it. You can land it again.",
    command: (id) => `drop ${id}`,
  },
  cancel: {
    key: "c",
    label: "Cancel request",
    warns: "No run will take it again, and that cannot be undone.",
    command: (id) => `cancel ${id}`,
  },
} satisfies Record<string, Offer>;

export type Decision = keyof typeof OFFERS;

export const DECISIONS: Record<Decision, Offer> = OFFERS;
