/*
 * Draws the element "data". Its `labels` are [text, kind, module]. Its `paths` are five numbers
 * each: label, depth, count, self and cut, with callers before callees and the heaviest first.
 * Names are other people's text, so they only ever reach textContent and fillText().
 */
'use strict';

const ROW = 19; /* pixels */
const NARROWEST = 1.5; /* frames below this width are drawn as one */
const TALLEST_CANVAS = 16000;
const FONT = '12px ui-monospace, Menlo, Consolas, monospace';
/* Hue, its spread, and saturation. */
const TINTS = {
  kernel: [14, 30, 85], user: [190, 30, 62], inlined: [255, 25, 55],
  event: [130, 20, 42], task: [220, 0, 10],
  gap: [0, 0, 0], match: [305, 0, 80],
};

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const canvas = byId('graph');
const pen = canvas.getContext('2d');

/* The tree, as arrays by frame. Frame 0 is the root, and those under `i` are i + 1 to end[i] - 1. */
const size = data.paths.length / 5 + 1;
const [label, depth, parent, end] = [1, 2, 3, 4].map(() => new Int32Array(size));
const [count, own, cut, total, offset] = [1, 2, 3, 4, 5].map(() => new Float64Array(size));

let zoomed = 0;
let selected = 0;
let hovered = -1;
let boxes = []; /* by depth, what is drawn: { frame, x, width, merged } */
let wanted = []; /* by label */
let matchesBefore = new Int32Array(size + 1); /* by frame */

function build() {
  const open = [0];

  label[0] = data.labels.push(['all', 'task', '']) - 1;
  for (let i = 1, at = 0; i < size; i++, at += 5) {
    [label[i], depth[i], count[i], own[i], cut[i]] = data.paths.slice(at, at + 5);
    parent[i] = open[depth[i] - 1];
    open[depth[i]] = i;
  }
  for (let i = size - 1; i >= 0; i--) {
    end[i] = Math.max(end[i], i + 1);
    total[i] += own[i];
    if (i === 0)
      break;
    total[parent[i]] += total[i];
    end[parent[i]] = Math.max(end[parent[i]], end[i]);
    if (depth[i] === 1)
      count[0] += count[i];
  }
  for (let i = 0; i < size; i++)
    for (let child = i + 1, at = offset[i]; child < end[i]; at += total[child], child = end[child])
      offset[child] = at;
}

const nameOf = frame => data.labels[label[frame]][0];
const contains = (outer, frame) => frame >= outer && frame < end[outer];
const hasMatch = (from, to) => matchesBefore[to] > matchesBefore[from];
const isDark = () => document.documentElement.classList.contains('dark');
const numeral = value => value.toLocaleString('en-US');
const several = (value, noun) => `${numeral(value)} ${noun}${value === 1 ? '' : 's'}`;
const share = value => `${(total[0] ? 100 * value / total[0] : 0).toFixed(1)}%`;

function weight(value) {
  if (!data.timed)
    return several(value, 'stack');
  for (const [unit, ns] of [['s', 1e9], ['ms', 1e6], ['us', 1e3]])
    if (value >= ns)
      return `${(value / ns).toFixed(3)} ${unit}`;
  return `${value} ns`;
}

function facts(frame) {
  const [, kind, module] = data.labels[label[frame]];

  return [
    frame ? kind + (module && `, ${module}`) : 'all tasks',
    `count ${numeral(count[frame])}${cut[frame] ? `, and ${numeral(cut[frame])} cut` : ''}`,
    `total ${weight(total[frame])} (${share(total[frame])})`,
    `self ${weight(own[frame])} (${share(own[frame])})`,
  ];
}

function tint(kind, text) {
  const [hue, spread, saturation] = TINTS[kind];
  let hash = 0;

  for (const character of text.slice(0, 64))
    hash = (hash * 31 + character.codePointAt(0)) % 1009;
  return `hsl(${hue + spread * hash / 1009} ${saturation * (isDark() ? 0.8 : 1)}% ${
    isDark() ? 33 : 75}%)`;
}

/* Its work follows what can be seen, and not the size of the tree. */
function layOut(width) {
  const scale = total[zoomed] ? width / total[zoomed] : 0;
  const place = box => (boxes[depth[box.frame]] ??= []).push(box);
  const xOf = frame => (offset[frame] - offset[zoomed]) * scale;

  boxes = [];
  for (let frame = zoomed; frame; frame = parent[frame])
    place({ frame: parent[frame], x: 0, width });
  place({ frame: zoomed, x: 0, width });
  for (let frame = zoomed + 1; frame < end[zoomed];) {
    const caller = parent[frame];
    const merged = total[frame] * scale < NARROWEST;
    const rest = offset[caller] + total[caller] - own[caller] - offset[frame];

    place({ frame, x: xOf(frame), width: (merged ? rest : total[frame]) * scale, merged });
    frame = merged ? end[caller] : frame + 1;
  }
}

function drawBox({ frame, x, width, merged }, letter) {
  const [text, kind] = data.labels[label[frame]];
  /* A match may also be among the frames that are too narrow to draw. */
  const matches = hasMatch(frame, merged ? end[parent[frame]] : frame + 1);
  const room = Math.floor((width - 6) / letter);
  const y = depth[frame] * ROW;
  const caption = merged ? 'narrower frames' : text;

  pen.globalAlpha = frame < zoomed || (merged && !matches) ? 0.55 : 1;
  pen.fillStyle = matches ? tint('match', '') : merged ? tint('gap', '') : tint(kind, text);
  pen.fillRect(x, y, width > 3 ? width - 1 : Math.max(width, matches ? 1 : 0), ROW - 1);
  pen.globalAlpha = 1;
  if (room < 3)
    return;
  pen.fillStyle = isDark() ? '#fff' : '#14171c';
  pen.fillText(caption.length > room ? `${caption.slice(0, room - 1)}\u2026` : caption, x + 3,
               y + 13, width - 6);
}

function boxOf(frame) {
  return boxes[depth[frame]]?.find(box => box.frame === frame && !box.merged);
}

function draw() {
  const width = canvas.clientWidth;

  layOut(width);
  const height = boxes.length * ROW;
  const ratio = Math.min(devicePixelRatio, TALLEST_CANVAS / height);

  canvas.style.height = `${height}px`;
  canvas.width = width * ratio;
  canvas.height = height * ratio;
  pen.scale(ratio, ratio);
  pen.font = FONT;
  const letter = pen.measureText('m').width;

  for (const row of boxes)
    for (const box of row)
      drawBox(box, letter);
  const box = document.activeElement === canvas && boxOf(selected);

  if (box) {
    pen.strokeStyle = isDark() ? '#fff' : '#000';
    pen.lineWidth = 2;
    pen.strokeRect(box.x + 1, depth[selected] * ROW + 1, Math.max(box.width - 3, 1), ROW - 3);
  }
  byId('reset').disabled = zoomed === 0;
  byId('detail').textContent = [nameOf(selected), ...facts(selected)].join(' \u00b7 ');
}

function zoom(frame) {
  zoomed = frame;
  select(frame);
}

/* Zooms as far as it takes for the frame to show. */
function select(frame) {
  const shows = () => contains(frame, zoomed) || (contains(zoomed, frame) && total[frame] &&
    total[frame] * canvas.clientWidth >= NARROWEST * total[zoomed]);
  const pane = canvas.parentElement;
  const y = depth[frame] * ROW;

  while (!contains(zoomed, frame) && !contains(frame, zoomed))
    zoomed = parent[zoomed];
  for (const outer of [parent[frame], frame])
    if (!shows())
      zoomed = outer;
  selected = frame;
  hideTip();
  draw();
  pane.scrollTop = Math.max(Math.min(pane.scrollTop, y), y + 2 * ROW - pane.clientHeight);
}

function sibling(frame, forward) {
  if (forward)
    return frame && end[frame] < end[parent[frame]] ? end[frame] : frame;
  let before = frame - 1;

  while (frame && depth[before] > depth[frame])
    before = parent[before];
  return frame && before !== parent[frame] ? before : frame;
}

function callee(frame) {
  let child = zoomed;

  if (frame >= zoomed)
    return end[frame] > frame + 1 ? frame + 1 : frame;
  while (parent[child] !== frame)
    child = parent[child];
  return child;
}

function matcher(text) {
  const lower = text.toLowerCase();

  if (!/^\/.+\/$/.test(text))
    return name => text !== '' && name.toLowerCase().includes(lower);
  const pattern = new RegExp(text.slice(1, -1));

  return name => pattern.test(name);
}

function search() {
  const text = byId('search').value.trim();
  let matched = 0;
  let fault = '';

  try {
    const matches = matcher(text);

    wanted = data.labels.map(([name]) => matches(name));
  } catch {
    wanted = [];
    fault = 'not a regular expression';
  }
  /* A match under another adds nothing to the share. */
  for (let frame = 1, covered = 0; frame < size; frame++) {
    const matches = wanted[label[frame]] === true;

    matchesBefore[frame + 1] = matchesBefore[frame] + matches;
    if (matches && frame >= covered) {
      matched += total[frame];
      covered = end[frame];
    }
  }
  byId('found').textContent =
    fault || (text && `${several(matchesBefore[size], 'path')}, ${share(matched)}`);
  draw();
}

function nextMatch(step) {
  for (let i = 1; i <= size; i++) {
    const frame = (selected + step * i + size) % size;

    if (hasMatch(frame, frame + 1))
      return select(frame);
  }
}

function boxAt(event) {
  return boxes[Math.floor(event.offsetY / ROW)]?.find(
    box => event.offsetX >= box.x && event.offsetX < box.x + box.width);
}

function hideTip() {
  byId('tip').hidden = true;
  hovered = -1;
}

function showTip(event) {
  const box = boxAt(event);
  const tip = byId('tip');

  if (!box)
    return hideTip();
  if (box.frame !== hovered) {
    const name = document.createElement('b');

    name.textContent = box.merged ? 'Frames too narrow to draw' : nameOf(box.frame);
    tip.replaceChildren(name, box.merged ? 'Click for the widest; the arrow keys reach the rest.'
                                         : facts(box.frame).join('\n'));
  }
  hovered = box.frame;
  tip.hidden = false;
  const x = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 4);
  const below = event.clientY + 18;
  const y = below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8;

  tip.style.transform = `translate(${x}px, ${Math.max(y, 0)}px)`;
}

function setTheme(dark) {
  const kinds = new Set(Array.from(label, id => data.labels[id][1]));

  document.documentElement.classList.toggle('dark', dark);
  byId('theme').textContent = dark ? 'Light' : 'Dark';
  byId('legend').replaceChildren(...Object.keys(TINTS).filter(kind => kinds.has(kind)).map(kind => {
    const entry = document.createElement('span');
    const swatch = document.createElement('i');

    swatch.style.background = tint(kind, 'key');
    entry.append(swatch, kind);
    return entry;
  }));
  draw();
}

function reset() {
  byId('search').value = '';
  search();
  zoom(0);
}

const KEYS = {
  ArrowUp: () => select(parent[selected]),
  ArrowDown: () => select(callee(selected)),
  ArrowLeft: () => select(sibling(selected, false)),
  ArrowRight: () => select(sibling(selected, true)),
  Enter: () => zoom(selected),
  Backspace: () => zoom(parent[zoomed]),
  Escape: reset,
  n: () => nextMatch(1),
  N: () => nextMatch(-1),
};

function onKey(event) {
  const typing = event.target === byId('search');
  const action = typing ? { Enter: KEYS.n, Escape: reset }[event.key] : KEYS[event.key];

  if (event.ctrlKey || event.metaKey || event.altKey ||
      (event.key === 'Enter' && event.target.tagName === 'BUTTON'))
    return;
  if (action) {
    event.preventDefault();
    canvas.focus({ preventScroll: true });
    action();
  } else if (event.key === '/' && !typing) {
    event.preventDefault();
    byId('search').focus();
    byId('search').select();
  }
}

function start() {
  const scheme = matchMedia('(prefers-color-scheme: dark)');

  build();
  document.title = byId('title').textContent = data.command || 'kft flame';
  byId('origin').textContent =
    [weight(total[0]), several(size - 1, 'path'), data.kernel].filter(Boolean).join(' \u00b7 ');
  byId('gaps').textContent = `Incomplete: ${data.gaps}`;
  byId('gaps').hidden = !data.gaps;
  byId('search').addEventListener('input', search);
  byId('reset').addEventListener('click', () => zoom(0));
  byId('theme').addEventListener('click', () => setTheme(!isDark()));
  canvas.addEventListener('click', event => boxAt(event) && zoom(boxAt(event).frame));
  canvas.addEventListener('mousemove', showTip);
  canvas.addEventListener('mouseleave', hideTip);
  canvas.addEventListener('focus', draw);
  canvas.addEventListener('blur', draw);
  scheme.addEventListener('change', () => setTheme(scheme.matches));
  addEventListener('keydown', onKey);
  addEventListener('resize', draw);
  setTheme(scheme.matches);
}

start();
