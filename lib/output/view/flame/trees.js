/*
 * The element "data" as trees of frames. Its `labels` are [text, kind, module]. Its `paths` are five
 * numbers each: label, depth, count, self and cut, with callers before callees. A diff also has
 * `pathsBefore`. Names are other people's text, so they only ever become text nodes and fillText().
 */
const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const isDiff = 'pathsBefore' in data;
const isTimed = data.weight === 'calls' || data.weight === 'off-cpu';

const labels = [];
const labelsByKey = new Map();

/* `name` is as `kft report tree` prints it. `key` is unique, and stands for it in the address. */
function addLabel(text, kind, module) {
  const name = text + (kind === 'inlined' ? ' (inlined)' : '') +
    (module && (kind === 'kernel' || kind === 'waker') ? ` [${module}]` : '');
  const label = { id: labels.length, text, kind, module, name, key: name };

  for (const mark = ` (${kind === 'user' && module || kind})`; labelsByKey.has(label.key);)
    label.key += mark;
  labels.push(label);
  labelsByKey.set(label.key, label);
  return label;
}

class Figures {
  count = 0;
  cut = 0;
  self = 0;
  total = 0;

  add(other, isNested) {
    /* A function's time counts once, however it recurses. So does a stack. */
    this.total += isNested ? 0 : other.total;
    this.count += isNested && data.weight !== 'calls' ? 0 : other.count;
    this.self += other.self;
    this.cut += other.cut;
  }

  get isSeen() {
    return this.total + this.count + this.cut > 0;
  }
}

/* The figures of a path or a function. `before` is null except in a diff. */
class Tally {
  now = new Figures();
  before = isDiff ? new Figures() : null;
  paths = 0;

  constructor(label) {
    this.label = label;
  }

  add(other, isNested = false) {
    this.now.add(other.now, isNested);
    this.before?.add(other.before, isNested);
    this.paths++;
  }
}

class Frame extends Tally {
  children = [];
  byLabel = null;
  /* Its tree sets these. The frames under it have the indexes from index + 1 to end - 1. */
  index = 0;
  end = 0;
  size = 0;
  offset = 0;

  constructor(label, parent = null) {
    super(label);
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /* The child with that label, which is made if there is none. */
  step(label) {
    let child = (this.byLabel ??= new Map()).get(label);

    if (!child) {
      this.byLabel.set(label, child = new Frame(label, this));
      this.children.push(child);
    }
    return child;
  }

  contains(frame) {
    return frame.index >= this.index && frame.index < this.end;
  }
}

const SIZES = {
  both: tally => tally.now.total + (tally.before?.total ?? 0),
  before: tally => tally.before.total,
  after: tally => tally.now.total,
};

class Tree {
  constructor(root) {
    this.root = this.zoomed = this.selected = root;
  }

  /* Lists `frames` with callers before callees and the widest first. `width` is one of SIZES. */
  arrange(width) {
    const sizeOf = SIZES[width];
    const waiting = [this.root];

    if (this.width === width)
      return this;
    this.width = width;
    this.frames = [];
    this.root.size = sizeOf(this.root);
    for (let frame; (frame = waiting.pop());) {
      let offset = frame.offset;

      frame.index = this.frames.push(frame) - 1;
      frame.children.sort((a, b) => sizeOf(b) - sizeOf(a));
      for (const child of frame.children) {
        child.offset = offset;
        offset += child.size = sizeOf(child);
      }
      for (let i = frame.children.length; i--;)
        waiting.push(frame.children[i]);
    }
    for (let i = this.frames.length; i--;)
      this.frames[i].end = this.frames[i].children.at(-1)?.end ?? i + 1;
    return this;
  }
}

/* A waker's frames have the sleeper's time, so they must not add to the sleepers' own functions. */
function wakerLabel(label) {
  return label.asWaker ??= label.kind === 'gap' ? label : addLabel(label.text, 'waker', label.module);
}

function readPaths(root, numbers, side) {
  const open = [root];
  const read = [];

  for (let at = 0; at < numbers.length; at += 5) {
    const parent = open[numbers[at + 1] - 1];
    const label = labels[numbers[at]];
    const frame = parent.step(parent.isOfWaker ? wakerLabel(label) : label);

    frame.isOfWaker = parent.isOfWaker ||
      (label.kind === 'gap' && label.text.startsWith('[woken by '));
    frame[side].count = numbers[at + 2];
    frame[side].total = frame[side].self = numbers[at + 3];
    frame[side].cut = numbers[at + 4];
    read.push(open[frame.depth] = frame);
  }
  for (const frame of read.reverse()) {
    frame.parent[side].total += frame[side].total;
    root[side].count += frame.parent === root ? frame[side].count : 0;
  }
}

function readTree() {
  for (const [text, kind, module] of data.labels)
    addLabel(text, kind, module);
  const root = new Frame(addLabel('all', 'task', ''));

  readPaths(root, data.paths, 'now');
  if (isDiff)
    readPaths(root, data.pathsBefore, 'before');
  return new Tree(root).arrange('both');
}

const allPaths = readTree();

/* Adds it to the Tally of `label`. Returns whether it is under a frame that was added there. */
function addCall(tallies, coveredTo, label, frame) {
  const isNested = frame.index < coveredTo[label.id];

  if (!isNested)
    coveredTo[label.id] = frame.end;
  if (!tallies.has(label))
    tallies.set(label, new Tally(label));
  tallies.get(label).add(frame, isNested);
  return isNested;
}

/* A Tally for each label, over all paths. It marks the frames that are nested in their like. */
function addUpFunctions() {
  const tallies = new Map();
  const coveredTo = new Int32Array(labels.length);

  for (const frame of allPaths.frames.slice(1))
    frame.isNested = addCall(tallies, coveredTo, frame.label, frame);
  return tallies;
}

const functions = addUpFunctions();

/*
 * A Tally for each direct caller, or else callee, of the function. As in the profile, a total counts
 * the outermost calls between the two, so in a recursion the totals overlap.
 */
function neighboursOf(label, wantsCallers) {
  const tallies = new Map();
  const coveredTo = new Int32Array(labels.length);

  for (const call of allPaths.frames) {
    const [own, other] = wantsCallers ? [call, call.parent] : [call.parent, call];

    if (call.depth > 1 && own.label === label)
      addCall(tallies, coveredTo, other.label, call);
  }
  return [...tallies.values()];
}

/* The function, then its callers, then theirs. Each frame has the function's own figures. */
function callersOf(label) {
  const root = new Frame(label);

  for (const call of allPaths.frames) {
    if (call.label !== label)
      continue;
    root.add(call, call.isNested);
    for (let caller = call.parent, frame = root; caller.parent; caller = caller.parent)
      (frame = frame.step(caller.label)).add(call, call.isNested);
  }
  return new Tree(root);
}

/* All that is under the function, merged by the path from its outermost call. */
function calleesOf(label) {
  const open = [];
  const root = new Frame(label);

  for (const call of allPaths.frames) {
    if (call.label !== label || call.isNested)
      continue;
    (open[call.depth] = root).add(call);
    for (const frame of allPaths.frames.slice(call.index + 1, call.end))
      (open[frame.depth] = open[frame.depth - 1].step(frame.label)).add(frame);
  }
  return new Tree(root);
}
