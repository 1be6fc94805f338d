// An Ink menu that takes a moment to load what was picked.
import { Box, render, Text, useInput } from "ink";
import { createElement as h, useState } from "react";

const FRUIT = ["Apple", "Damson", "Medlar"];

function Menu() {
  const [index, setIndex] = useState(0);
  const [status, setStatus] = useState("");
  useInput((input, key) => {
    if (key.downArrow) setIndex((now) => (now + 1) % FRUIT.length);
    else if (key.return) setTimeout(() => setStatus((now) => `${now} picked ${FRUIT[index]}`), 300);
    else setStatus((now) => `${now}[${input}]`);
  });
  const item = (name, row) => h(Text, { key: name, color: row === index ? "green" : "" }, name);
  return h(Box, { flexDirection: "column" }, FRUIT.map(item), h(Text, null, `>${status}`));
}

render(h(Menu));
