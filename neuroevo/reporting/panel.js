// Brings each panel of a run's page to life. Users' names enter the page only as text nodes.

const WIDTH = 520;
const MARGIN = 110;
const ROW = 26;
const CELL = 16;
const LONGEST_NAME = 17;
const MILLISECONDS_PER_STEP = 100;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const rounded = (number) => Number(number.toPrecision(4));

function colour(value) {
  const strength = Math.min(Math.abs(value), 1);
  return `color-mix(in srgb, ${value < 0 ? "#d1392e" : "#1f6fd0"} ${100 * strength}%, white)`;
}

function addRow(parent, port) {
  const row = add(parent, "label");
  add(row, "span", { title: port.name }, port.name);
  return row;
}

// Returns an object that reads the input, and puts it back to the middle of its range.
function addInput(parent, port, onChange) {
  const row = addRow(parent, port);
  const step = port.is_whole ? 1 : "any";
  const slider = add(row, "input", { type: "range", min: port.low, max: port.high, step });
  const box = add(row, "input", { type: "number", step, "aria-label": port.name });
  // Enough decimals to tell a thousand places on the slider apart.
  const decimals = Math.min(Math.max(Math.ceil(3 - Math.log10(port.high - port.low)), 0), 100);
  const show = (value) => (box.value = Number(value.toFixed(port.is_whole ? 0 : decimals)));
  slider.addEventListener("input", () => {
    show(slider.valueAsNumber);
    onChange();
  });
  box.addEventListener("input", () => {
    if (Number.isNaN(box.valueAsNumber)) return;
    slider.value = box.value;
    onChange();
  });
  return {
    read: () => (Number.isNaN(box.valueAsNumber) ? slider.valueAsNumber : box.valueAsNumber),
    reset: () => (slider.value = show(port.is_whole ? port.low : (port.low + port.high) / 2)),
  };
}

// Returns a function that shows the action's value, or the class that it stands for.
function addAction(parent, port, classes) {
  const row = addRow(parent, port);
  const meter = add(row, "meter", { min: port.low, max: port.high });
  const output = add(row, "output");
  return (value) => {
    meter.value = value;
    output.textContent = classes ? classes[value] : port.is_whole ? value : rounded(value);
  };
}

function drawDiagram(svg, keys, { diagram, names }) {
  const height = ROW * Math.max(diagram.rows, 4);
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
  const place = ([x, y]) => [MARGIN + x * (WIDTH - 2 * MARGIN), y * height];
  const heaviest = Math.max(...diagram.links.map((link) => Math.abs(link.weight)));
  for (const { points, weight } of diagram.links) {
    const thickness = 0.3 + (2 * Math.abs(weight)) / heaviest;
    const style = { fill: "none", stroke: colour(Math.sign(weight)), "stroke-width": thickness, opacity: 0.35 };
    add(svg, "polyline", { points: points.map(place).join(" "), ...style });
  }
  return keys.map((key) => {
    const [x, y] = place(diagram.places[key]);
    if (key in names) {
      const side = key < 0 ? { x: x - 13, "text-anchor": "end" } : { x: x + 13 };
      add(svg, "text", { y: y + 4, ...side }, names[key].slice(0, LONGEST_NAME));
    }
    return add(svg, "circle", { cx: x, cy: y, r: 8, stroke: "#333" });
  });
}

// For a network that is too large for a diagram: the inputs, and then the other nodes, row by row.
function drawGrid(svg, keys) {
  const columns = Math.floor(WIDTH / CELL);
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${CELL * Math.ceil(keys.length / columns)}`);
  return keys.map((_, index) => {
    const centre = { cx: CELL * ((index % columns) + 0.5), cy: CELL * (Math.floor(index / columns) + 0.5) };
    return add(svg, "circle", { ...centre, r: CELL / 2 - 2, stroke: "#999" });
  });
}

async function start(panel) {
  const find = (selector) => panel.querySelector(selector);
  const data = JSON.parse(find("script").textContent);
  const { Controller, NODES, CLASSES } = await import(find(".module").href);
  const controller = new Controller();
  const inputs = data.observations.map((port) => addInput(find(".inputs"), port, step));
  const actions = data.actions.map((port, index) => addAction(find(".actions"), port, index ? null : CLASSES));
  const circles = (data.diagram ? drawDiagram : drawGrid)(find("svg"), NODES, data);
  const tips = circles.map((circle) => add(circle, "title"));
  let steps = 0;
  let timer = null;

  function step() {
    const values = controller.step(inputs.map((input) => input.read()));
    values.forEach((value, index) => actions[index](value));
    controller.nodes.forEach((value, index) => {
      circles[index].style.fill = colour(value);
      tips[index].textContent = `${data.names[NODES[index]] ?? `node ${NODES[index]}`}: ${rounded(value)}`;
    });
    steps += 1;
    find(".steps").textContent = `step ${steps}`;
  }

  function reset() {
    controller.reset();
    steps = 0;
    inputs.forEach((input) => input.reset());
    step();
  }

  function runOrPause(event) {
    clearInterval(timer);
    timer = timer ? null : setInterval(step, MILLISECONDS_PER_STEP);
    event.target.textContent = timer ? "Pause" : "Run";
  }

  find("[name=reset]").addEventListener("click", reset);
  find("[name=step]")?.addEventListener("click", step);
  find("[name=run]")?.addEventListener("click", runOrPause);
  reset();
}

document.querySelectorAll(".panel").forEach(start);
