// Draws an archive's members, and tells the reader how to use the one that they choose.
// A place on the map is a pair of shares, from [0, 0] at the bottom left to [1, 1] at the top right.

const WIDTH = 640;
const HEIGHT = 560;
const PLOT = { left: 80, top: 10, size: 480 };
const BAR = { left: 572, width: 12 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const DOT_RADIUS = 4;
const REACH = 0.03; // How near the pointer must come to a dot, as a share of the map.
const INK = "#1d2329";
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

const short = (value) => String(Number(value.toPrecision(4)));
const shareOf = (value, [low, high]) => Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
const pixelsOf = ([x, y]) => [PLOT.left + x * PLOT.size, PLOT.top + (1 - y) * PLOT.size];

// The item with the lowest cost. Of equals the first wins, and an infinite cost never does.
function cheapest(items, costOf) {
  let best = null;
  let lowest = Infinity;
  for (const item of items) {
    const cost = costOf(item);
    if (cost < lowest) {
      best = item;
      lowest = cost;
    }
  }
  return best;
}

class ArchiveMap {
  constructor(section, data) {
    this.section = section;
    this.data = data;
    this.canvas = section.querySelector("canvas");
    this.boxes = [...section.querySelectorAll("input")];
    this.fittestFirst = data.fitness.map((_, member) => member).sort((a, b) => data.fitness[b] - data.fitness[a]);
    this.fitnessRange = [data.fitness[this.fittestFirst.at(-1)], data.fitness[this.fittestFirst[0]]];
    this.hasCells = data.side > 0 && data.names.length > 1;

    // With a single behaviour, the vertical axis is the fitness.
    this.axes = data.names.map((name, axis) => ({ name, range: data.ranges[axis], values: data.values[axis] }));
    this.axes.push({ name: "fitness", range: this.fitnessRange, values: data.fitness });
    this.axes.length = 2;
    this.places = data.fitness.map((_, member) => this.placeOf(member));

    this.background = this.drawBackground();
    this.listen();
    this.choose(this.fittestFirst[0]);
  }

  placeOf(member) {
    if (this.hasCells) return [0, 1].map((axis) => (this.data.levels[axis][member] + 0.5) / this.data.side);
    return this.axes.map(({ values, range }) => shareOf(values[member], range));
  }

  listen() {
    this.canvas.addEventListener("pointermove", (event) => {
      const member = this.memberUnder(event);
      this.section.querySelector(".pointed").textContent = member === null ? "No member here." : this.summary(member);
    });
    this.canvas.addEventListener("pointerleave", () => {
      this.section.querySelector(".pointed").textContent = "";
    });
    this.canvas.addEventListener("click", (event) => this.choose(this.memberUnder(event)));
    this.canvas.addEventListener("keydown", (event) => {
      if (!(event.key in DIRECTIONS)) return;
      event.preventDefault();
      this.choose(this.neighbour(DIRECTIONS[event.key]));
    });
    for (const box of this.boxes) box.addEventListener("change", () => this.choose(this.nearestToBoxes()));
  }

  memberUnder(event) {
    const scale = WIDTH / this.canvas.clientWidth;
    const x = (event.offsetX * scale - PLOT.left) / PLOT.size;
    const y = 1 - (event.offsetY * scale - PLOT.top) / PLOT.size;
    const reach = this.hasCells ? 0.5 / this.data.side : REACH;
    return cheapest(this.fittestFirst, (member) => {
      const [ownX, ownY] = this.places[member];
      const distance = Math.max(Math.abs(ownX - x), Math.abs(ownY - y));
      return distance <= reach ? distance : Infinity;
    });
  }

  // The nearest member in a direction. One that lies straight ahead comes before any that lies to the side.
  neighbour([right, up]) {
    const [x, y] = this.places[this.chosen];
    return cheapest(this.fittestFirst, (member) => {
      const [ownX, ownY] = this.places[member];
      const ahead = (ownX - x) * right + (ownY - y) * up;
      const aside = Math.abs((ownX - x) * up + (ownY - y) * right);
      return ahead > 0 ? ahead + 10 * aside : Infinity;
    });
  }

  // In a grid, distances are between cells, so that the typed values' own cell wins if it has a member.
  nearestToBoxes() {
    const { ranges, values, levels, side } = this.data;
    const wanted = this.boxes.map((box, axis) => shareOf(box.valueAsNumber, ranges[axis]));
    const wantedLevels = wanted.map((share, axis) => {
      // A box that was left alone holds a rounded value, which may lie just across its cell's edge.
      const isUntouched = this.boxes[axis].valueAsNumber === values[axis][this.chosen];
      return side && isUntouched ? levels[axis][this.chosen] : Math.min(Math.floor(share * side), side - 1);
    });
    const gap = (member, axis) => {
      if (side) return levels[axis][member] - wantedLevels[axis];
      return shareOf(values[axis][member], ranges[axis]) - wanted[axis];
    };
    // An empty box has no value, and then does not count.
    return cheapest(this.fittestFirst, (member) => Math.hypot(...wanted.map((_, axis) => gap(member, axis) || 0)));
  }

  summary(member) {
    const values = this.data.names.map((name, axis) => `${name} ${short(this.data.values[axis][member])}`);
    return `Member ${member}: fitness ${short(this.data.fitness[member])}, ${values.join(", ")}`;
  }

  choose(member) {
    if (member === null) return;
    this.chosen = member;
    const { fitness, nodes, links, values, reference, playable } = this.data;
    this.section.querySelector(".chosen").textContent = `Member ${member}`;
    this.section.querySelector(".scores").textContent =
      `Fitness ${fitness[member]}, with ${nodes[member]} nodes and ${links[member]} links.`;
    this.boxes.forEach((box, axis) => {
      box.value = values[axis][member];
    });

    const name = reference.join(member);
    const commands = playable ? [`neuroevo evaluate ${name}`, `neuroevo replay ${name} --out member-${member}.gif`] : [];
    commands.push(`neuroevo export ${name} --out member_${member}.py`);
    this.section.querySelector(".commands").textContent = commands.join("\n\n");
    this.drawChoice();
  }

  // A blank canvas with as many pixels as the screen has, and a pen that draws in the map's own units.
  static penFor(canvas) {
    const sharpness = Math.max(window.devicePixelRatio, 2);
    canvas.width = WIDTH * sharpness;
    canvas.height = HEIGHT * sharpness;
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    pen.font = "13px system-ui, sans-serif";
    pen.textBaseline = "middle";
    return pen;
  }

  drawBackground() {
    const canvas = document.createElement("canvas");
    const pen = ArchiveMap.penFor(canvas);
    pen.fillStyle = "#f4f6f8";
    pen.fillRect(PLOT.left, PLOT.top, PLOT.size, PLOT.size);
    // The fittest come last, so that they cover any others in the same place.
    for (const member of [...this.fittestFirst].reverse()) this.drawMember(pen, member);
    this.drawAxes(pen);
    this.drawColourBar(pen);
    return canvas;
  }

  drawMember(pen, member) {
    const { shades, fitness, side } = this.data;
    const [x, y] = pixelsOf(this.places[member]);
    pen.fillStyle = shades[Math.round(shareOf(fitness[member], this.fitnessRange) * (shades.length - 1))];
    if (this.hasCells) {
      const size = PLOT.size / side + 0.5; // Cells overlap a little, so that no seams show.
      pen.fillRect(x - size / 2, y - size / 2, size, size);
      return;
    }
    pen.beginPath();
    pen.arc(x, y, DOT_RADIUS, 0, 2 * Math.PI);
    pen.fill();
  }

  drawAxes(pen) {
    const [across, upwards] = this.axes;
    const tick = ({ range: [low, high] }, share) => short(low * (1 - share) + high * share);
    const bottom = PLOT.top + PLOT.size;
    pen.fillStyle = INK;
    for (const share of TICKS) {
      const [x, y] = pixelsOf([share, share]);
      pen.textAlign = "center";
      pen.fillText(tick(across, share), x, bottom + 16);
      pen.textAlign = "right";
      pen.fillText(tick(upwards, share), PLOT.left - 6, y);
    }
    pen.textAlign = "center";
    pen.fillText(across.name, PLOT.left + PLOT.size / 2, bottom + 44);
    pen.save();
    pen.translate(10, PLOT.top + PLOT.size / 2);
    pen.rotate(-Math.PI / 2);
    pen.fillText(upwards.name, 0, 0);
    pen.restore();
  }

  drawColourBar(pen) {
    const { shades } = this.data;
    const bottom = PLOT.top + PLOT.size;
    const gradient = pen.createLinearGradient(0, bottom, 0, PLOT.top);
    shades.forEach((shade, index) => gradient.addColorStop(index / (shades.length - 1), shade));
    pen.fillStyle = gradient;
    pen.fillRect(BAR.left, PLOT.top, BAR.width, PLOT.size);

    const [lowest, highest] = this.fitnessRange;
    const left = BAR.left + BAR.width + 5;
    pen.fillStyle = INK;
    pen.textAlign = "left";
    pen.fillText(short(highest), left, PLOT.top, WIDTH - left);
    pen.fillText("fitness", left, PLOT.top + PLOT.size / 2);
    pen.fillText(short(lowest), left, bottom, WIDTH - left);
  }

  drawChoice() {
    const pen = ArchiveMap.penFor(this.canvas);
    pen.drawImage(this.background, 0, 0, WIDTH, HEIGHT);
    const [x, y] = pixelsOf(this.places[this.chosen]);
    const size = Math.max(this.hasCells ? PLOT.size / this.data.side : 0, 3 * DOT_RADIUS);
    for (const [colour, width] of [["#fff", 5], ["#d1242f", 2]]) {
      pen.strokeStyle = colour;
      pen.lineWidth = width;
      pen.strokeRect(x - size / 2, y - size / 2, size, size);
    }
  }
}

for (const section of document.querySelectorAll(".archive")) {
  const data = section.querySelector("script");
  if (data) new ArchiveMap(section, JSON.parse(data.textContent));
}
