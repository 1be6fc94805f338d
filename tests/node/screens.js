// An Ink app with a screen for each case in tests/analysis/layout/cases.py. Paste a case's name to see it.
import { Box, render, Text, useFocus, useInput, useStdout } from "ink";
import { createElement as h, useEffect, useState } from "react";

const SENTENCE = "Deliveries leave the orchard at dawn and reach the market before eight";
const text = (words, props) => h(Text, props, words);
const column = (props, ...children) => h(Box, { flexDirection: "column", ...props }, ...children);
const lines = (count) => Array.from({ length: count }, (_, row) => text(`Crate ${row}`));

function Button({ label }) {
  return text(`[ ${label} ]`, { inverse: useFocus().isFocused });
}

function Ruler() {
  const { stdout } = useStdout();
  const [cols, setCols] = useState(stdout.columns);
  useEffect(() => void stdout.on("resize", () => setCols(stdout.columns)), [stdout]);
  return text("=".repeat(cols - 90));
}

const CASES = {
  narrow: () => h(Box, { width: 20 }, text(SENTENCE, { wrap: "truncate" })),
  short: () => column({ width: 20, height: 2, overflow: "hidden" }, column({ flexShrink: 0 }, text(SENTENCE))),
  above: () => column({}, h(Button, { label: "Save" }), ...lines(26)),
  beside: () =>
    h(Box, { overflow: "hidden" }, h(Box, { marginLeft: 82, flexShrink: 0 }, h(Button, { label: "Save" }))),
  offset: () => column({}, text("Apples in stock"), h(Box, { marginTop: -1 }, text("Pears"))),
  faint: () => text("Total due", { color: "#444444", backgroundColor: "#333333" }),
  frame: () => h(Box, { width: 90, flexShrink: 0, borderStyle: "round" }, text("Boxed")),
  spill: () =>
    h(Box, { width: 30, borderStyle: "round" }, h(Box, { width: 75, flexShrink: 0 }, text(SENTENCE))),
  crash: () => h(Ruler),
  wrapped: () => h(Box, { width: 24, borderStyle: "round" }, text(SENTENCE)),
  disabled: () => text("Refund", { color: "#444444", dimColor: true }),
  modal: () =>
    column(
      { borderStyle: "round", width: 20 },
      ...lines(6),
      h(Box, { position: "absolute", marginLeft: 2, width: 30, borderStyle: "double" }, text("Sure?")),
    ),
};

function Screens() {
  const [name, setName] = useState("");
  useInput(setName);
  return column({ key: name }, CASES[name]?.() ?? text("Orchard"));
}

render(h(Screens));
