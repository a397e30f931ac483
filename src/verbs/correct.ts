import { written } from "../render/record.js";
import { text } from "./options.js";
import setVerb, { correct } from "./set.js";
import { verb } from "./verb.js";

const takes = {
  ...setVerb.takes,
  why: text("text", "a reason", { required: true }),
};

export default verb({
  name: "correct",
  summary: "replace facts deliberately, with a reason",
  details: "As set, but it also replaces a verified or corrected value, and only another correction replaces it.",
  takes,
  examples: ['correct service/api port=8443 --why "it moved behind TLS"'],
  args: ["entity", "fields"],
  run: correct,
  text: written,
  mcp: false,
});
