/* The table of functions, or of one function's direct callers or callees. */
const MOST_ROWS = 200;

const changeOf = (tally, name) => tally.now[name] - tally.before[name];
const changeText = value => value ? signed(value, amount) : '0';
const countText = ({ count, cut }) => numeral(count) + (cut ? ` + ${numeral(cut)} cut` : '');

/* By their names in the address: a heading, a value to sort by, and a text. The first sorts. */
const COLUMNS = Object.fromEntries([
  isDiff && ['change', 'Change', tally => Math.abs(changeOf(tally, 'total')), tally =>
    changeText(changeOf(tally, 'total')) + (tally.before.isSeen === tally.now.isSeen ? '' : ` ${changeMark(tally)}`)],
  isDiff && ['before', 'Before', tally => tally.before.total, tally => amount(tally.before.total)],
  ['total', isDiff ? 'After' : { calls: 'Total', 'off-cpu': 'Off CPU', samples: 'Samples', stacks: 'Stacks' }[data.weight],
   tally => tally.now.total, tally => amount(tally.now.total)],
  !isDiff && ['share', 'Share', tally => tally.now.total, (tally, whole) => shareOf(tally, whole)],
  data.weight !== 'off-cpu' && (isDiff
    ? ['self', 'Self change', tally => Math.abs(changeOf(tally, 'self')), tally => changeText(changeOf(tally, 'self'))]
    : ['self', 'Self', tally => tally.now.self, tally => amount(tally.now.self)]),
  isTimed && ['count', data.weight === 'calls' ? 'Calls' : 'Waits', tally => tally.now.count,
              tally => (isDiff ? countText(tally.before) + ARROW : '') + countText(tally.now)],
].filter(Boolean).map(([name, heading, value, text]) => [name, { heading, value, text }]));
const DEFAULT_SORT = Object.keys(COLUMNS)[0];

function headingCell([name, { heading }], sort) {
  const button = element('button', heading + (name === sort ? ' \u25be' : ''));
  const cell = element('th', button);

  button.id = `sort-${name}`;
  button.value = name;
  if (name === sort)
    cell.setAttribute('aria-sort', 'descending');
  return cell;
}

function tableRow(tally, whole, addressOf) {
  const link = element('a', tally.label.key);

  link.href = addressOf(tally.label);
  link.dataset.label = tally.label.id;
  return element('tr', element('td', link),
                 ...Object.values(COLUMNS).map(({ text }) => element('td', text(tally, whole))));
}

/* Shares are of the Tally `whole`. `addressOf` gives the link for a label. */
function showTable({ heading, tallies, whole, sort, addressOf }) {
  const { value } = COLUMNS[sort];
  const rows = [...tallies].sort((a, b) => value(b) - value(a)).slice(0, MOST_ROWS);
  const focused = document.activeElement.id;

  byId('rows').hidden = !rows.length;
  byId('table').replaceChildren(
    element('caption', rows.length < tallies.length
      ? `The first ${MOST_ROWS} of ${numeral(tallies.length)}. A search finds the others.` : ''),
    element('thead', element('tr', element('th', heading),
                             ...Object.entries(COLUMNS).map(column => headingCell(column, sort)))),
    element('tbody', ...rows.map(tally => tableRow(tally, whole, addressOf))));
  if (focused.startsWith('sort-'))
    byId(focused).focus();
}

const tableLinks = () => [...byId('table').querySelectorAll('a')];

/* From outside the table, it goes to the first row. */
function moveInTable(step) {
  const links = tableLinks();
  const link = links[Math.max(links.indexOf(document.activeElement) + step, 0)];

  if (!link)
    return;
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: 'nearest' });
  bringIntoView(link);
}
