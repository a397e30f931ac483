export { copyTree, removeTree } from "./machine/files.js";
