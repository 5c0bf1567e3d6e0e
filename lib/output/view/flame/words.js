/* Figures as text, in the units of the page's weights. */
const DOT = ' \u00b7 ';
const ARROW = ' \u2192 ';
const UNIT = data.weight === 'samples' ? 'sample' : 'stack';

const numeral = value => value.toLocaleString('en-US');
const several = (value, noun) => `${numeral(value)} ${noun}${value === 1 ? '' : 's'}`;
const signed = (value, text) => `${value < 0 ? '\u2212' : '+'}${text(Math.abs(value))}`;

function element(tag, ...children) {
  const node = document.createElement(tag);

  node.append(...children);
  return node;
}

/* An element with no text is hidden. */
function say(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

function share(part, whole) {
  const percent = whole ? 100 * part / whole : 0;

  return percent && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/* It rounds as kft's tables do. */
function duration(ns) {
  if (ns < 1000)
    return `${ns} ns`;
  const [unit, step] = ns < 999999.5 ? ['us', 1] : ns < 999999500 ? ['ms', 1e3] : ['s', 1e6];

  return `${(Math.round(ns / step) / 1000).toFixed(3)} ${unit}`;
}

const weight = value => isTimed ? duration(value) : several(value, UNIT);
const amount = value => isTimed ? duration(value) : numeral(value);

/* One figure of a Tally, or in a diff both of its values. */
function figure(tally, name, text = weight) {
  return (isDiff ? text(tally.before[name]) + ARROW : '') + text(tally.now[name]);
}

function shareOf(tally, whole, name = 'total') {
  return (isDiff ? share(tally.before[name], whole.before.total) + ARROW : '') +
    share(tally.now[name], whole.now.total);
}

/* The change of its total, in a few characters. */
function changeMark({ before, now }) {
  const ratio = now.total / before.total;

  if (before.isSeen !== now.isSeen)
    return now.isSeen ? 'new' : 'gone';
  if (now.total === before.total)
    return '=';
  if (ratio >= 10)
    return before.total ? `\u00d7${Math.round(ratio)}` : '+';
  return signed(100 * (ratio - 1), percent =>
    `${percent < 1 ? percent.toFixed(1) : Math.min(Math.round(percent), ratio && ratio < 1 ? 99 : 900)}%`);
}

function change(tally, name = 'total') {
  const delta = tally.now[name] - tally.before[name];
  const mark = name === 'total' ? changeMark(tally) : '';

  return (delta ? signed(delta, weight) : 'no change') + (mark.length > 1 ? `, ${mark}` : '');
}

/* It is an estimate, so it has two digits. */
function cpuTime(samples) {
  const [value, unit] = duration(Math.round(samples * 1e9 / data.trace.hz)).split(' ');

  return `${Number(Number(value).toPrecision(2))} ${unit}`;
}

function kindOf({ kind, module }) {
  return (kind === 'waker' ? 'in the waker' : kind) + (module && `, ${module}`);
}

/* A frame's or a function's, with shares of the whole trace. */
function facts(tally) {
  const isCut = tally.now.cut + (tally.before?.cut ?? 0) > 0;
  const measure = (word, name) => `${word} ${figure(tally, name)} (${
    isDiff ? change(tally, name) : shareOf(tally, allPaths.root, name)})`;

  return [
    isTimed && `${data.weight === 'calls' ? 'count' : 'waits'} ${figure(tally, 'count', numeral)}${
      isCut ? `, and ${figure(tally, 'cut', numeral)} cut` : ''}`,
    measure(data.weight === 'off-cpu' ? 'off CPU' : 'total', 'total'),
    data.weight !== 'off-cpu' && tally.label.kind !== 'task' && measure('self', 'self'),
    data.weight === 'samples' && data.trace.hz > 0 && !isDiff &&
      `about ${cpuTime(tally.now.total)} on a CPU`,
  ].filter(Boolean);
}
