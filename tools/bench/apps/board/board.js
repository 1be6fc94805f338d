const planted = (name) => Number(process.env.PLANT === name);

function draw() {
  const cards = [...Array(8).keys()].map((card) => [Math.random(), card]).sort().map(([, card]) => card);
  console.log(new Date(Date.now() + 86_400_000 * planted("date")).toString());
  console.log(`${Math.floor((Date.now() / 1000 - 1_893_553_265) / 60) + planted("age")} min ago`);
  console.log([crypto.randomUUID(), crypto.randomUUID()][planted("id")]);
  console.log((planted("order") ? cards.reverse() : cards).join(" "));
}

draw();
process.stdin.on("data", draw);
