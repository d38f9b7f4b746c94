"use strict";

// The history explorer: passes in a list, before and after side by side, and a value followed through
// every step. IR reaches the page only as text nodes.

const VALUE = /(%[\w$.-]+)/g;
const HINT = "Choose a pass to see what it changed. Click a value to mark it in every step.";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// A line defines its results, left of the "=", and the arguments of the block that it opens.
function definitions(text) {
  const results = /^\s*(%[^=]*)=/.exec(text)?.[1].match(VALUE) ?? [];
  const opensBlock = /\{\s*$|^\s*\^/.test(text);
  const rest = text.replace(/^\s*%[^=]*=/, "");
  const pattern = /^\s*(\^|func\.func)/.test(text) ? /%[\w$.-]+(?=:)/g : /%[\w$.-]+(?= = )/g;
  return { results, args: (opensBlock && rest.match(pattern)) || [] };
}

function readSteps(data) {
  const texts = data.texts.map((text) => ({
    text,
    scope: /^\s*func\.func/.test(text),
    ...definitions(text),
  }));
  return data.steps.map(({ number, title, lines }) => {
    let scope = 0;
    const seen = new Map();
    const identities = new Map();
    return {
      title: `${number} ${title}`,
      lines: lines.map(([index, op, ...from], at) => {
        const line = texts[index];
        if (line.scope) scope++;
        const name = op || (line.args.length ? "^" : line.text.trim().replace(VALUE, "%"));
        seen.set(name, (seen.get(name) ?? 0) + 1);
        const key = `${name} ${seen.get(name)}`;
        [...line.results, ...line.args].forEach((value, i) => identities.set(value, `%${key} ${i}`));
        // Values go by what defines them: a new number is no change, and another operand is one.
        const shape = line.text.trim().replace(VALUE, (value) => identities.get(value) ?? "%");
        return { ...line, op, from, at, scope, key, shape };
      }),
    };
  });
}

// Pairs the lines of two steps by op: the longest run of shared lines that keeps its order.
function align(before, after) {
  const places = new Map(before.map((line) => [line.key, line.at]));
  const ends = [];
  for (const line of after) {
    const left = places.get(line.key);
    if (left === undefined) continue;
    let low = 0;
    for (let high = ends.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (ends[middle].left < left) low = middle + 1;
      else high = middle;
    }
    ends[low] = { left, right: line.at, previous: ends[low - 1] };
  }
  const pairs = [{ left: before.length, right: after.length }];
  for (let pair = ends.at(-1); pair; pair = pair.previous) pairs.push(pair);

  const rows = [];
  let i = 0;
  let j = 0;
  for (const { left, right } of pairs.reverse()) {
    while (i < left || j < right) {
      rows.push({ left: i < left ? before[i++] : null, right: j < right ? after[j++] : null, changed: true });
    }
    if (i < before.length) rows.push({ left: before[i], right: after[j], changed: before[i++].shape !== after[j++].shape });
  }
  return rows;
}

// Finds the line that defines a name used on a line: the nearest above it.
function definer(lines, at, name) {
  for (let i = at; i >= 0; i--) {
    if (lines[i].results.includes(name) || lines[i].args.includes(name)) return lines[i];
  }
  return lines[at];
}

// Gives, for each step, the lines that are the clicked value, that it was made from or that it becomes,
// each with the names that it defines.
function follow(steps, start, origin, name) {
  const argument = origin.args.indexOf(name);
  if (argument >= 0) {
    // A block argument has no op of its own: it keeps its place on the line that opens its block.
    const place = steps[start].lines.filter((line) => line.args.length).indexOf(origin);
    return steps.map(({ lines }) => {
      const openers = lines.filter((line) => line.args.length);
      const line = openers.find((l) => l.key === origin.key) ?? (place === 0 ? openers[0] : undefined);
      return new Map(line?.args[argument] ? [[line, [line.args[argument]]]] : []);
    });
  }
  const found = [];
  found[start] = [origin];
  for (let s = start + 1; s < steps.length; s++) {
    const ops = new Set(found[s - 1].map((line) => line.op));
    found[s] = steps[s].lines.filter((line) => line.op && (ops.has(line.op) || line.from.some((op) => ops.has(op))));
  }
  for (let s = start - 1; s >= 0; s--) {
    const ops = new Set(found[s + 1].flatMap((line) => [line.op, ...line.from]));
    found[s] = steps[s].lines.filter((line) => line.op && ops.has(line.op));
  }
  return found.map((lines) => new Map(lines.map((line) => [line, line.results])));
}

class Explorer {
  constructor(root) {
    this.steps = readSteps(JSON.parse(root.querySelector("script").textContent));
    this.rows = this.steps.map((step, s) =>
      s ? align(this.steps[s - 1].lines, step.lines) : step.lines.map((right) => ({ right })),
    );
    this.panes = root.querySelector(".panes");
    this.hint = root.querySelector(".hint");
    this.buttons = this.steps.map((step, s) => this.button(step, s));
    root.querySelector(".steps").append(...this.buttons);
    root.querySelector("input").onchange = (event) => this.panes.classList.toggle("wrap", event.target.checked);
    root.hidden = false;
    this.mark(null);
    this.show(Math.max(0, this.rows.findIndex((rows) => rows.some((row) => row.changed))));
  }

  button(step, s) {
    const idle = s > 0 && !this.rows[s].some((row) => row.changed);
    const button = element("button", idle ? "idle" : "", element("span", "title", step.title), element("span", "hits"));
    button.title = step.title + (idle ? " (no change)" : "");
    button.onclick = () => this.show(s);
    button.onkeydown = (event) => {
      const next = this.buttons[s + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
    return button;
  }

  mark(value) {
    this.value = value;
    this.marks = value ? follow(this.steps, value.step, value.line, value.name) : this.steps.map(() => new Map());
    this.names = this.marks.map((marks) => new Set([...marks].flatMap(([line, names]) => names.map((name) => line.scope + name))));
    this.buttons.forEach((button, s) => (button.lastChild.textContent = this.marks[s].size || ""));
    this.hint.textContent = value
      ? `${value.name} of step ${this.steps[value.step].title} is marked, with what it came from and what it becomes. Click it again to clear.`
      : HINT;
  }

  show(s) {
    this.current = s;
    this.buttons.forEach((button, i) => button.setAttribute("aria-current", i === s));
    this.draw();
    const first = this.panes.querySelector(".line.marked") ?? this.panes.querySelector(".added, .removed");
    this.panes.scrollTop = first ? first.offsetTop - 80 : 0;
  }

  draw() {
    const s = this.current;
    const title = (label, step) => element("div", "", `${label}${this.steps[step].title}`);
    const head = s ? element("div", "row head", title("before: ", s - 1), title("after: ", s)) : element("div", "row head single", title("", 0));
    const rows = this.rows[s].map(({ left, right, changed }) =>
      s
        ? element("div", "row", this.line(s - 1, left, changed && "removed"), this.line(s, right, changed && "added"))
        : element("div", "row single", this.line(s, right, false)),
    );
    const top = this.panes.scrollTop;
    this.panes.replaceChildren(head, ...rows);
    this.panes.scrollTop = top;
  }

  line(step, line, change) {
    if (!line) return element("div", "");
    const pieces = line.text.split(VALUE).map((piece, i) => (i % 2 ? this.token(step, line, piece) : piece));
    const node = element("div", `line ${change || ""} ${this.marks[step].has(line) ? "marked" : ""}`, ...pieces);
    node.title = line.text.trim();
    return node;
  }

  token(step, usedOn, name) {
    const node = element("span", this.names[step].has(usedOn.scope + name) ? "value marked" : "value", name);
    node.onclick = () => {
      const line = definer(this.steps[step].lines, usedOn.at, name);
      this.mark(this.value?.line === line && this.value.name === name ? null : { step, line, name });
      this.draw();
    };
    return node;
  }
}

for (const root of document.querySelectorAll(".explorer")) new Explorer(root);
