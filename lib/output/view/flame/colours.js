/* The colours of frames, and their legend. */

/* Hue, its spread, and saturation. */
const TINTS = {
  kernel: [14, 30, 85], user: [190, 30, 62], inlined: [255, 25, 55], waker: [150, 20, 48],
  event: [85, 20, 48], task: [220, 0, 10], gap: [0, 0, 0],
};

const isDark = () => document.documentElement.classList.contains('dark');
const hsl = (hue, saturation) => `hsl(${hue} ${saturation * (isDark() ? 0.8 : 1)}% ${isDark() ? 33 : 75}%)`;
const matchColour = () => hsl(305, 80);
const inkColour = () => isDark() ? '#fff' : '#14171c';

function kindColour({ kind, text }) {
  const [hue, spread, saturation] = TINTS[kind];
  let hash = 0;

  for (const character of text.slice(0, 64))
    hash = (hash * 31 + character.codePointAt(0)) % 1009;
  return hsl(hue + spread * hash / 1009, saturation);
}

/* `change` is from -1 for a path that is gone to 1 for a new one. */
function changeColour(change) {
  const strength = Math.abs(change) ** 0.7;

  return `hsl(${change < 0 ? 215 : 8} ${90 * strength}% ${isDark() ? 24 + 14 * strength : 89 - 19 * strength}%)`;
}

function frameColour({ label, before, now }) {
  if (!isDiff)
    return kindColour(label);
  return changeColour((now.total - before.total) / (Math.max(now.total, before.total) || 1));
}

function showLegend() {
  const kinds = new Set(Array.from(functions.keys(), label => label.kind));
  const entries = isDiff
    ? [['gone, hatched', -1], ['\u221250%', -0.5], ['= the same', 0], ['+100%', 0.5], ['new', 1]]
      .map(([text, change]) => [text, changeColour(change)])
    : Object.keys(TINTS).filter(kind => kinds.has(kind))
      .map(kind => [kind, kindColour({ kind, text: 'key' })]);

  byId('legend').replaceChildren(...[...entries, ['match', matchColour()]].map(([text, colour]) => {
    const swatch = element('i');

    swatch.style.background = colour;
    return element('span', swatch, text);
  }));
}
