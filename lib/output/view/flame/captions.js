/* Shortens a name so that it still differs from the names beside it. */
const ELLIPSIS = '\u2026';

/* A shortening shows the `head` of a name and its `tail`, or else a piece from its `middle`. */
function couldBe({ head = '', middle = '', tail = '' }, name) {
  return name.startsWith(head) && name.endsWith(tail) && name.includes(middle);
}

function* shortenings(name, room, rivals) {
  const letters = [...name];
  const piece = (from, to) => letters.slice(from, to).join('');
  const keeping = head => ({ head: piece(0, head), tail: piece(letters.length - room + 1 + head) });

  /* In a very narrow frame, two scraps say less than one. */
  yield keeping(room < 8 ? room - 1 : Math.floor(room * 0.4));
  for (let head = room - 1; head >= 0; head--)
    yield keeping(room < 8 ? room - 1 - head : head);
  for (const rival of rivals) {
    const other = [...rival];
    const differsAt = letters.findIndex((letter, at) => letter !== other[at]);
    const from = Math.min(differsAt, letters.length - room + 1);

    if (from > 0)
      yield { middle: piece(from, from + room - 2) };
  }
}

/* At most `room` characters, of 3 or more. `neighbours` are labels, and may include this one. */
function caption(label, room, neighbours) {
  const others = neighbours.filter(other => other !== label);
  /* The module is the first to go, unless it is all that differs. */
  const name = others.some(other => other.text === label.text) ? label.key : label.text;

  if (label.name.length <= room && name === label.text)
    return label.name;
  if ([...name].length <= room)
    return name;
  const rivals = others.map(other => other.text === label.text ? other.key : other.text);
  let best = null;
  let fewest = Infinity;

  for (const short of shortenings(name, room, rivals)) {
    const alike = rivals.filter(rival => couldBe(short, rival)).length;

    if (alike < fewest)
      [best, fewest] = [short, alike];
    if (!alike)
      break;
  }
  return best.middle ? ELLIPSIS + best.middle + ELLIPSIS : best.head + ELLIPSIS + best.tail;
}
