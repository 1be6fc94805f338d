// A fruit shop in Ink: search as you type, tab to a fruit, and press enter to buy it.
import { Box, render, Static, Text, useFocus, useInput } from "ink";
import TextInput from "ink-text-input";
import { createElement as h, useEffect, useState } from "react";

const PRICES = { Apple: 0.4, Apricot: 0.7, Damson: 0.9, Medlar: 1.2 };

function Search({ query, onChange }) {
  const { isFocused } = useFocus({ id: "search", autoFocus: true });
  const field = h(TextInput, { value: query, onChange, focus: isFocused });
  return h(Box, { gap: 1 }, h(Text, null, "Search:"), field);
}

function Fruit({ name, onBuy }) {
  const { isFocused } = useFocus({ id: name.toLowerCase() });
  useInput((_, key) => key.return && onBuy(name), { isActive: isFocused });
  return h(Text, { inverse: isFocused }, `${name} ${PRICES[name].toFixed(2)}`);
}

function Shelf({ query, onBuy }) {
  const [names, setNames] = useState(Object.keys(PRICES));
  useEffect(() => {
    const matches = Object.keys(PRICES).filter((name) => name.toLowerCase().includes(query));
    const debounce = setTimeout(() => setNames(matches), 300);
    return () => clearTimeout(debounce);
  }, [query]);
  const fruit = names.map((name) => h(Fruit, { key: name, name, onBuy }));
  return h(Box, { flexDirection: "column", borderStyle: "round", paddingX: 1, width: 20 }, fruit);
}

function Orchard() {
  const [query, setQuery] = useState("");
  const [bought, setBought] = useState([]);
  const receipt = (name, index) => h(Text, { key: index }, `Bought: ${name}`);
  return h(
    Box,
    { flexDirection: "column" },
    h(Static, { items: bought }, receipt),
    h(Search, { query, onChange: setQuery }),
    h(Shelf, { query, onBuy: (name) => setBought([...bought, name]) }),
  );
}

render(h(Orchard));
