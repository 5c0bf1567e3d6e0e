/* What is shown, and the keys and clicks that change it. */
const shown = { ...DEFAULTS };
let tree = allPaths; /* with the view 'functions', it is not drawn */
let found = { ids: [] }; /* the search's answer */
let matches = null;
let afterSearch = null; /* while a search runs: what to do when it ends */
let warning = ''; /* about the address */
let rowLabel = null; /* of the table's row that had the focus, if the graph has not had it since */

const hasGraph = () => shown.view !== 'functions' && SIZES[shown.width](allPaths.root) > 0;
const isAboutFunction = () => tree !== allPaths;

function describe(frame) {
  if (shown.view === 'callers' && frame.parent)
    return [frame.label.name, `the calls of ${tree.root.label.name} through here`, ...facts(frame)];
  return [frame.label.name, frame === allPaths.root ? 'all tasks' : kindOf(frame.label), ...facts(frame)];
}

function zoomKeys() {
  const keys = [];

  for (let frame = tree.zoomed; frame.parent && shown.view !== 'functions'; frame = frame.parent)
    keys.unshift(frame.label.key);
  return keys;
}

function describeSearch() {
  const tops = new Set(hasGraph() ? [tree.zoomed, tree.root] : [tree.root]);

  if (afterSearch)
    return 'searching\u2026';
  if (!found.ids.length)
    return found.fault || (shown.search.trim() && 'no match');
  return `${several(found.ids.length, 'name')}${found.as ? `, as ${found.as}` : ''}: ${
    Array.from(tops, top => matches.describeIn(top)).join(DOT)}`;
}

function showSubject() {
  const { label } = tree.root;
  const tally = functions.get(label);

  byId('subject').hidden = byId('reading').hidden = !tally;
  if (!tally)
    return;
  say('heading', `${shown.view === 'callers' ? 'Callers' : 'Callees'} of ${label.key}`);
  say('totals', [`Over ${several(tally.paths, 'path')}`, ...facts(tally)].join(DOT));
  say('recursion', allPaths.frames.some(frame => frame.label === label && frame.isNested) &&
    'It recurses, so the rows can overlap. The graph counts that time once, under the outermost call.');
  say('reading', hasGraph() && (shown.view === 'callers'
    ? `Each frame calls the one above it. A width is the part of ${label.text}\u2019s total that came that way.`
    : `All that is under ${label.text}, whichever path led to it.`));
}

function showRows() {
  const isListed = tally => shown.search.trim() ? matches.has(tally) : tally.label.kind !== 'task';
  const view = shown.view === 'callees' ? 'callees' : 'callers';

  showTable({
    heading: !isAboutFunction() ? 'Function' : view === 'callers' ? 'Direct caller' : 'Direct callee',
    tallies: isAboutFunction() ? neighboursOf(tree.root.label, view === 'callers')
      : hasGraph() ? [] : [...functions.values()].filter(isListed),
    whole: tree.root,
    sort: shown.sort,
    addressOf: label => addressFor({ ...shown, view, of: label.key, search: '' }),
  });
}

function showChoices() {
  for (const view of ['callers', 'callees'])
    byId(view).setAttribute('aria-disabled', !currentLabel());
}

/* All that follows the zoom and the selection. */
function showGraph() {
  const [name, ...rest] = describe(tree.selected);

  hideTip();
  say('message', warning || whyEmpty(shown.width));
  byId('found').textContent = describeSearch();
  byId('reset').setAttribute('aria-disabled', !hasGraph() || !tree.zoomed.parent);
  byId('detail').replaceChildren(...hasGraph() ? [element('b', name), DOT + rest.join(DOT)] : []);
  if (hasGraph())
    draw(tree, matches);
  showChoices();
}

function showAll() {
  matches = new Matches(tree.arrange(shown.width), found.ids);
  for (const view of VIEWS)
    byId(view).setAttribute('aria-pressed', view === shown.view);
  byId('width').value = shown.width;
  byId('picture').hidden = byId('legend').hidden = !hasGraph();
  showSubject();
  showRows();
  showGraph();
}

function remember(cause) {
  writeAddress({ ...shown, zoom: zoomKeys() }, cause);
}

function search(text) {
  if (byId('search').value !== text)
    byId('search').value = text;
  shown.search = text;
  afterSearch = () => {};
  findLabels(text.trim(), answer => {
    const action = afterSearch;

    afterSearch = null;
    found = answer;
    showAll();
    action();
  });
  if (afterSearch)
    byId('found').textContent = describeSearch();
}

function setView(view, label) {
  const build = { callers: callersOf, callees: calleesOf }[view];

  warning = '';
  rowLabel = null;
  byId('rows').scrollTop = 0;
  Object.assign(shown, { view, of: build ? label.key : '' });
  tree = build ? build(label) : allPaths;
}

function focusView() {
  if (!hasGraph())
    return moveInTable(0);
  canvas.focus({ preventScroll: true });
  bringIntoView(byId('cursor'));
}

/* The function whose callers or callees would show: a row's, a frame's, or the one searched for. */
function currentLabel() {
  const searched = found.ids.length === 1 ? labels[found.ids[0]] : labelsByKey.get(shown.search.trim());

  return [rowLabel, hasGraph() && tree.selected.label, searched].find(label => functions.has(label));
}

function onFocus({ target }) {
  if (target === canvas || target.dataset.label)
    rowLabel = labels[target.dataset.label];
  if (target.matches('main :focus-visible'))
    bringIntoView(target === canvas ? byId('cursor') : target);
  showChoices();
}

function changeView(view) {
  const label = currentLabel();

  if ((view === 'callers' || view === 'callees') && !label) {
    say('message', `Select a function first, to see its ${view}.`);
    return;
  }
  setView(view, label);
  showAll();
  remember();
  focusView();
}

function followAddress() {
  const place = readAddress();
  const label = labelsByKey.get(place.of);
  const lacksFunction = /^calle/.test(place.view) && !functions.has(label);
  const lacking = lacksFunction ? [place.of] : [];

  setView(lacksFunction ? 'paths' : place.view, label);
  Object.assign(shown, { width: place.width, sort: place.sort });
  tree.zoomed = tree.arrange(shown.width).root;
  for (const key of lacksFunction ? [] : place.zoom) {
    const child = lacking.length ? null : tree.zoomed.byLabel?.get(labelsByKey.get(key));

    tree.zoomed = child ?? tree.zoomed;
    if (!child)
      lacking.push(key);
  }
  tree.selected = tree.zoomed;
  warning = lacking.length ? `The address names \u201c${lacking[0]}\u201d, which this page does not have there.` : '';
  search(place.search);
  if (afterSearch)
    showAll();
}

function zoom(frame) {
  tree.zoomed = tree.selected = frame;
  showGraph();
  remember();
  focusView();
}

function select(frame) {
  reveal(tree, frame ?? tree.selected);
  showGraph();
  remember('selecting');
  focusView();
}

function sibling(frame, step) {
  return frame.parent?.children[frame.parent.children.indexOf(frame) + step];
}

/* Above the zoomed frame, it keeps to the way there. */
function callee(frame) {
  return frame.children.find(child => child.contains(tree.zoomed)) ?? frame.children[0];
}

function nextMatch(step) {
  if (afterSearch)
    afterSearch = () => nextMatch(step);
  else if (hasGraph())
    select(matches.next(tree.selected, step));
  else
    moveInTable(step);
}

/* With no search and no zoom to undo, it leaves the view. */
function reset() {
  if (!shown.search && !zoomKeys().length)
    setView('paths');
  tree.zoomed = tree.selected = tree.root;
  warning = '';
  search('');
  remember();
  focusView();
}

function setOption(name, value) {
  shown[name] = value;
  if (name === 'width' && !byId('picture').hidden)
    reveal(tree.arrange(shown.width), tree.selected);
  showAll();
  remember();
}

function nextWidth() {
  const widths = Object.keys(SIZES);

  if (isDiff)
    setOption('width', widths[(widths.indexOf(shown.width) + 1) % widths.length]);
}

function setTheme(dark) {
  document.documentElement.classList.toggle('dark', dark);
  byId('theme').textContent = dark ? 'Light' : 'Dark';
  showLegend();
}

const KEYS = {
  Escape: reset,
  '/': () => [byId('search').focus(), byId('search').select()],
  n: () => nextMatch(1),
  N: () => nextMatch(-1),
  p: () => changeView('paths'),
  f: () => changeView('functions'),
  c: () => changeView('callers'),
  e: () => changeView('callees'),
  w: nextWidth,
};
const GRAPH_KEYS = {
  ...KEYS,
  ArrowUp: () => select(tree.selected.parent),
  ArrowDown: () => select(callee(tree.selected)),
  ArrowLeft: () => select(sibling(tree.selected, -1)),
  ArrowRight: () => select(sibling(tree.selected, 1)),
  Enter: () => zoom(tree.selected),
  Backspace: () => zoom(tree.zoomed.parent ?? tree.root),
};
const TABLE_KEYS = { ...KEYS, ArrowUp: () => moveInTable(-1), ArrowDown: () => moveInTable(1) };
const SEARCH_KEYS = { Escape: reset, Enter: KEYS.n };

function keysAt(target) {
  if (target === byId('search'))
    return SEARCH_KEYS;
  if (target === byId('width'))
    return KEYS;
  if (!hasGraph() || byId('table').contains(target))
    return TABLE_KEYS;
  return target.tagName === 'BUTTON' ? { ...GRAPH_KEYS, Enter: null } : GRAPH_KEYS;
}

function onKey(event) {
  const action = keysAt(event.target)[event.key];

  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.isComposing)
    return;
  event.preventDefault();
  action();
}

function listen() {
  const scheme = matchMedia('(prefers-color-scheme: dark)');
  const on = (id, type, action) => byId(id).addEventListener(type, action);
  const paint = dark => [setTheme(dark), showGraph()];

  for (const view of VIEWS)
    on(view, 'click', () => changeView(view));
  on('search', 'input', () => [search(byId('search').value), remember('typing')]);
  on('width', 'change', () => setOption('width', byId('width').value));
  on('reset', 'click', () => zoom(tree.root));
  on('theme', 'click', () => paint(!isDark()));
  on('table', 'click', ({ target }) => target.tagName === 'BUTTON' && setOption('sort', target.value));
  on('graph', 'click', event => boxAt(event) && zoom(boxAt(event).frame));
  on('graph', 'mousemove', event => showTip(event, describe));
  on('graph', 'mouseleave', hideTip);
  scheme.addEventListener('change', () => paint(scheme.matches));
  addEventListener('hashchange', () => [followAddress(), focusView()]);
  document.body.addEventListener('focusin', onFocus);
  addEventListener('keydown', onKey);
  addEventListener('resize', showGraph);
  setTheme(scheme.matches);
}

byId('sizing').hidden = byId('width-key').hidden = !isDiff;
document.body.classList.toggle('diff', isDiff);
showHeader();
listen();
followAddress();
