/*
 * Finds the labels that a search means. It is text if any name contains it; otherwise a glob, and
 * failing that a regular expression. Patterns can take for ever, so they run in a worker.
 */
const SEARCH_LIMIT = 3000; /* milliseconds */

/* All the ways in which the page and kft write a label. */
const spellings = labels.map(label => functions.has(label)
  ? [...new Set([label.text, label.key, label.module, label.module && `${label.text} [${label.module}]`,
                 label.module && `${label.text}:mod:${label.module}`])].filter(Boolean)
  : []);
let lowerSpellings = null;
let worker = null;
let cancelSearch = () => {};

/* It runs in the worker. The answer is that of the first pattern that matches anything. */
function serveSearches() {
  let names;

  onmessage = ({ data: request }) => {
    let answer = { ids: [], fault: '' };

    names = request.spellings ?? names;
    postMessage(null);
    for (const { source, flags, as } of request.patterns) {
      try {
        const pattern = new RegExp(source, flags);
        const ids = names.flatMap((each, id) => each.some(name => pattern.test(name)) ? id : []);

        if (ids.length) {
          answer = { ids, as };
          break;
        }
      } catch {
        answer.fault = flags ? '' : 'not a regular expression';
      }
    }
    postMessage(answer);
  };
}

function stopWorker() {
  worker?.terminate();
  worker = null;
}

const workerAddress = URL.createObjectURL(new Blob([`(${serveSearches})()`], { type: 'text/javascript' }));

function matchPatterns(patterns, done) {
  const request = worker ? { patterns } : { patterns, spellings };
  let timer;
  const finish = answer => {
    clearTimeout(timer);
    cancelSearch = () => {};
    done(answer);
  };
  const refuse = fault => {
    stopWorker();
    finish({ ids: [], fault });
  };

  cancelSearch = () => {
    clearTimeout(timer);
    worker.onmessage = worker.onerror = null;
    stopWorker();
    cancelSearch = () => {};
  };
  worker ??= new Worker(workerAddress);
  worker.onerror = () => refuse('patterns cannot run in this browser; plain text can');
  worker.onmessage = ({ data: answer }) => {
    if (answer)
      finish(answer);
    else
      timer = setTimeout(refuse, SEARCH_LIMIT, 'this pattern takes too long; try a simpler one');
  };
  worker.postMessage(request);
}

/* An ellipsis is a wildcard too, so that a shortened caption finds its name. */
function globSource(glob) {
  const parts = glob.replace(/[*\u2026]+|\?|\[!?[^[\]]+\]|[$()+.[\\\]^{|}]/g, part => {
    if (part === '?')
      return '.';
    if (/^[*\u2026]/.test(part))
      return '.*';
    return part.length > 1 ? part.replace(/^\[!/, '[^') : `\\${part}`;
  });

  return `^${parts}$`;
}

function containing(text) {
  const lower = text.toLowerCase();

  lowerSpellings ??= spellings.map(
    each => each.filter(name => !name.includes(':mod:') || name === each[0]).join('\n').toLowerCase());
  return text ? labels.filter(({ id }) => lowerSpellings[id].includes(lower)).map(({ id }) => id) : [];
}

/* The name in a line of this page, of a graph such as "vfs_read() {", or of a stack. */
function pastedName(text) {
  return text.split(/ \u00b7 |\t/, 1)[0].replace(/\(\)(?:;| \{)?$|\+0x[\da-f]+\/0x[\da-f]+/, '').trim();
}

/* Calls `done` with { ids, as, fault }, now or later, unless another search begins first. */
function findLabels(text, done) {
  const isRegex = /^\/.+\/$/.test(text);

  cancelSearch();
  if (isRegex)
    return matchPatterns([{ source: text.slice(1, -1), flags: '' }], done);
  for (const name of [text, pastedName(text)]) {
    const ids = containing(name);

    if (ids.length)
      return done({ ids });
  }
  if (!/[*?[\u2026^$.+|({\\]|:mod:/.test(text))
    return done({ ids: [] });
  const glob = { source: globSource(text), flags: 'i', as: 'a glob' };
  /* As a regular expression, "tcp*" would match "sched_switch". */
  const isOnlyGlob = /[*?]/.test(text) && !/[[^$.+|({\\]/.test(text);

  matchPatterns(isOnlyGlob ? [glob] : [glob, { source: text, flags: 'i', as: 'a regular expression' }], done);
}

/* The matches in one tree. */
class Matches {
  constructor(tree, ids) {
    this.tree = tree;
    this.ids = new Set(ids);
    this.countBefore = new Int32Array(tree.frames.length + 1);
    for (const frame of this.ids.size ? tree.frames : [])
      this.countBefore[frame.index + 1] = this.countBefore[frame.index] + this.has(frame);
  }

  has(tally) {
    return this.ids.has(tally.label.id);
  }

  countIn(from, to) {
    return this.countBefore[to] - this.countBefore[from];
  }

  /* A match under another adds nothing. */
  sumIn(top) {
    const sum = new Tally(null);

    for (let index = top.index; index < top.end;) {
      const frame = this.tree.frames[index];

      if (this.has(frame))
        sum.add(frame);
      index = this.has(frame) || !this.countIn(index, frame.end) ? frame.end : index + 1;
    }
    return sum;
  }

  describeIn(top) {
    const sum = this.sumIn(top);

    return `${several(this.countIn(top.index, top.end), 'path')}, ${figure(sum, 'total')}, ${
      shareOf(sum, top)} of ${top.label.name}`;
  }

  /* The nearest one after `from`, or with a step of -1 before it. It wraps around. */
  next(from, step) {
    const { frames } = this.tree;

    for (let i = 1; i <= frames.length; i++) {
      const frame = frames[(from.index + step * i + frames.length) % frames.length];

      if (this.has(frame))
        return frame;
    }
    return null;
  }
}
