export { copyTree, removeTree } from "./files.js";
