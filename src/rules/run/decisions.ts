// What a person can decide about a request, with the words and the key that the terminal and the page both use.

export interface Offer {
  key: string;
  label: string;
  /** It needs words, and this asks for them. */
  asks?: string;
  /** What a person should know before they confirm it. */
  warns?: string;
}

const OFFERS = {
  approve: { key: "a", label: "Approve and land" },
  allow: { key: "a", label: "Approve" },
  land: { key: "a", label: "Land" },
  answer: { key: "r", label: "Answer", asks: "Your answer:" },
  reply: { key: "r", label: "Reply", asks: "What should its agent know?" },
  "send-back": { key: "s", label: "Send back", asks: "What should change?" },
  drop: { key: "x", label: "Drop", warns: "It comes off loop/landed with all that needs it, and you can land it again." },
  cancel: { key: "c", label: "Cancel request", warns: "No run will take it again, and that cannot be undone." },
};

export type Decision = keyof typeof OFFERS;

export const DECISIONS: Record<Decision, Offer> = OFFERS;
