// An Ink app with a login form, a clipped list, and keys that go wrong.
import { spawnSync } from "node:child_process";
import { Box, render, Static, Text, Transform, useFocus, useInput } from "ink";
import TextInput from "ink-text-input";
import { createElement as h, memo, useEffect, useState } from "react";

function Field({ id, mask }) {
  const [value, onChange] = useState("");
  const { isFocused } = useFocus({ id, autoFocus: true });
  return h(Text, null, `${id} = `, h(TextInput, { value, onChange, mask, focus: isFocused }));
}

function Button() {
  return h(Text, { inverse: useFocus().isFocused }, "Pay");
}

const Row = memo(function Row({ name }) {
  return h(Box, { height: 2, flexShrink: 0 }, h(Text, null, name));
});

function Broken() {
  throw new RangeError("no pears today");
}

// Its chain of timers goes through an effect, as the debounce does.
function Spinner() {
  const [turns, setTurns] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setTurns(turns + 1), 100);
    return () => clearTimeout(timer);
  }, [turns]);
  return h(Text, null, "|/-\\"[turns % 4]);
}

function Shop() {
  const [asked, setAsked] = useState(0);
  const [answered, setAnswered] = useState(0);
  const [notes, setNotes] = useState([]);
  const [isBroken, setIsBroken] = useState(false);
  useEffect(() => {
    const timer = asked && setTimeout(() => setAnswered(asked), 600);
    return () => clearTimeout(timer);
  }, [asked]);
  useInput((_, key) => {
    if (key.downArrow) setAsked(asked + 1);
    if (key.upArrow) setNotes([...notes, "noted"]);
    if (key.pageUp) console.warn("low on %s", "figs");
    if (key.pageDown) setIsBroken(true);
    if (key.home) spawnSync("sh", ["-c", "echo editing; head -c 1"], { stdio: "inherit" });
  });
  const rows = ["Apple", "Damson", "Medlar"].map((name) => h(Row, { key: name, name }));
  return h(
    Box,
    { flexDirection: "column", width: 30 },
    h(Static, { items: notes }, (note, index) => h(Text, { key: index }, note)),
    h(Field, { id: "user" }),
    h(Field, { id: "word", mask: "#" }),
    h(Button),
    h(Box, { flexDirection: "column", height: 3, overflow: "hidden" }, rows),
    h(Transform, { transform: (text) => text.replace(/./g, "-") }, h(Text, null, "covered")),
    h(Text, null, `answer ${answered}`),
    process.argv.includes("--spin") && h(Spinner),
    isBroken && h(Broken),
  );
}

render(h(Shop), { maxFps: 4 });
