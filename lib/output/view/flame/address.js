/* Keeps what is shown in the address, so that Back, a reload and a copied link all restore it. */
const VIEWS = ['paths', 'functions', 'callers', 'callees'];
const DEFAULTS = { view: 'paths', of: '', search: '', width: 'both', sort: DEFAULT_SORT };

let lastCause = '';
let addressTimer;

/* A place has the members of DEFAULTS, and `zoom`, the keys of the labels down to that frame. */
function addressFor(place) {
  const query = new URLSearchParams();

  for (const [name, usual] of Object.entries(DEFAULTS))
    if ((place[name] ?? usual) !== usual)
      query.set(name, place[name]);
  for (const key of place.zoom ?? [])
    query.append('zoom', key);
  return `#${query}`;
}

function readAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const oneOf = (name, choices) => choices.includes(query.get(name)) ? query.get(name) : DEFAULTS[name];

  clearTimeout(addressTimer);
  lastCause = '';
  return {
    view: oneOf('view', VIEWS),
    width: oneOf('width', isDiff ? Object.keys(SIZES) : []),
    sort: oneOf('sort', Object.keys(COLUMNS)),
    of: query.get('of') ?? '',
    search: query.get('search') ?? '',
    zoom: query.getAll('zoom'),
  };
}

/* Changes in a row that have the same `cause`, such as typing, are one step for Back. */
function writeAddress(place, cause = '') {
  const address = addressFor(place);
  const isWritten = () => address === (location.hash || '#');

  clearTimeout(addressTimer);
  if (isWritten())
    return;
  try {
    history[cause && cause === lastCause ? 'replaceState' : 'pushState'](null, '', address);
  } catch {
    /* A browser allows only so many a second. Some throw, and some do nothing. */
  }
  if (isWritten())
    lastCause = cause;
  else
    addressTimer = setTimeout(writeAddress, 1000, place, cause);
}
