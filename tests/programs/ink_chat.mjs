// `node ink_chat.mjs STYLE`: a chat's text box. It logs each read of its input to reads.jsonl.
import fs from "node:fs";
import { Box, Static, Text, render, useInput } from "ink";
import TextInput from "ink-text-input";
import { Fragment, createElement as h, useEffect, useState } from "react";

const style = process.argv[2] ?? "round";
const borders = {
  ruled: { borderStyle: "single", borderLeft: false, borderRight: false },
  plain: {},
};

function Chat() {
  const [value, setValue] = useState("");
  const [messages, setMessages] = useState([]);
  useInput((input) => fs.appendFileSync("reads.jsonl", JSON.stringify(input) + "\n"));
  // The hint appears once the terminal is in raw mode.
  const [hint, setHint] = useState(" ");
  useEffect(() => setHint("? for shortcuts"), []);
  const onSubmit = (text) => {
    if (text === "bye") process.exit(0);
    setMessages([...messages, `sent ${text.length}; see parse_header`]);
    setValue("");
  };
  const mask = style === "masked" && messages.length === 1 ? "*" : undefined;
  const input = h(TextInput, { value, mask, onChange: setValue, onSubmit });
  return h(
    Fragment,
    null,
    h(Static, { items: messages }, (text, key) => h(Text, { key }, text)),
    h(
      Box,
      borders[style] ?? { borderStyle: "round", paddingX: 1 },
      h(Box, { flexShrink: 0 }, h(Text, null, "> ")),
      input,
    ),
    value.endsWith(":") && h(Text, null, "  smile\n  wave"),
    h(Text, { dimColor: true }, hint),
  );
}

render(h(Chat));
