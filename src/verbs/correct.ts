import { written } from "../render/record.js";
import { text } from "./define/options.js";
import { verb } from "./define/verb.js";
import setVerb, { correct } from "./set.js";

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
