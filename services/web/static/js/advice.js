// Deskmate's own messages. What was said in a conversation never comes through here.

import { h } from "./dom.js";
import { watch } from "./connection.js";

let withCommand = (text) => text;

// This runs before the watchers of the modules that import it, so their first text is right.
watch(["command"], ({ typed, mention }) => {
  const pattern = new RegExp(mention, "g");
  withCommand = (text) => text.replace(pattern, (found, name) => (name ? `\`${typed}` : found));
});

/** A cause and its fix, whose commands are in backticks, and as this user must type them. */
export function advice(text) {
  const parts = withCommand(text).split("`");
  return parts.map((part, at) => (at % 2 ? h("code", {}, part) : part));
}
