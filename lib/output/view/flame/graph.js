/* Draws a tree on the canvas. Its work follows what can be seen, and not the size of the tree. */
const ROW = 19; /* pixels */
const NARROWEST = 1.5; /* frames below this width are drawn as one */
const TALLEST_CANVAS = 16000;
const FONT = '12px ui-monospace, Menlo, Consolas, monospace';

const canvas = byId('graph');
const pen = canvas.getContext('2d');
let boxes = []; /* by depth, what is drawn: { frame, x, width, isMerged } */

function layOut({ frames, zoomed }, width) {
  const scale = zoomed.size ? width / zoomed.size : 0;
  const place = box => (boxes[box.frame.depth] ??= []).push(box);

  boxes = [];
  for (let frame = zoomed; frame; frame = frame.parent)
    place({ frame, x: 0, width });
  for (let index = zoomed.index + 1; index < zoomed.end;) {
    const frame = frames[index];
    const isMerged = frame.size * scale < NARROWEST;
    const last = isMerged ? frame.parent.children.at(-1) : frame;

    place({ frame, x: (frame.offset - zoomed.offset) * scale, isMerged,
            width: (last.offset + last.size - frame.offset) * scale });
    index = isMerged ? last.end : index + 1;
  }
}

function hatch(x, y, width) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, ROW - 1);
  pen.clip();
  pen.beginPath();
  for (let at = x - ROW; at < x + width; at += 7) {
    pen.moveTo(at, y + ROW);
    pen.lineTo(at + ROW, y);
  }
  pen.strokeStyle = isDark() ? '#0006' : '#fff9';
  pen.stroke();
  pen.restore();
}

/* In a diff a caption starts with the change, or with its sign if there is little room. */
function prefixOf(frame, room) {
  const mark = changeMark(frame);

  if (room > mark.length + 8)
    return `${mark} `;
  return { gone: '\u2212', new: '+' }[mark] ?? mark[0].replace('\u00d7', '+');
}

function captionOf({ frame, isMerged }, room, neighbours) {
  if (isMerged)
    return room < 15 ? '' : 'narrower frames';
  const prefix = isDiff && room > 0 ? prefixOf(frame, room) : '';

  return prefix + (room - prefix.length < 3 ? '' : caption(frame.label, room - prefix.length, neighbours));
}

function drawBox(box, { zoomed }, matches, letter, neighbours) {
  const { frame, x, width, isMerged } = box;
  /* A match may also be among the frames that are too narrow to draw. */
  const isMatch = matches.countIn(frame.index, isMerged ? frame.parent.end : frame.index + 1) > 0;
  const y = frame.depth * ROW;
  const painted = width > 3 ? width - 1 : Math.max(width, isMatch ? 1 : 0);

  pen.globalAlpha = frame.depth < zoomed.depth || (isMerged && !isMatch) ? 0.55 : 1;
  pen.fillStyle = isMatch ? matchColour() : isMerged ? hsl(0, 0) : frameColour(frame);
  pen.fillRect(x, y, painted, ROW - 1);
  pen.globalAlpha = 1;
  if (isDiff && !isMerged && !frame.now.isSeen)
    hatch(x, y, painted);
  pen.fillStyle = inkColour();
  if (isMatch)
    pen.fillRect(x, y + ROW - 3, painted, 2);
  const text = captionOf(box, Math.floor((width - 6) / letter), neighbours);

  if (text)
    pen.fillText(text, x + 3, y + 13, width - 6);
}

/* A frame that is too narrow to draw, as after a resize, is in a merged box. */
function boxOf(frame) {
  return boxes[frame.depth]?.find(box => box.frame === frame || (box.isMerged && box.frame.parent === frame.parent)) ??
    boxOf(frame.parent);
}

function placeCursor({ selected }) {
  const { frame, x, width } = boxOf(selected);

  Object.assign(byId('cursor').style, {
    left: `${Math.min(x, canvas.clientWidth - 5)}px`, top: `${frame.depth * ROW - 1}px`,
    width: `${Math.max(width - 1, 5)}px`, height: `${ROW + 1}px`,
  });
}

function draw(tree, matches) {
  const width = canvas.clientWidth;

  layOut(tree, width);
  const height = boxes.length * ROW;
  const ratio = Math.min(devicePixelRatio, TALLEST_CANVAS / height);

  canvas.style.height = `${height}px`;
  canvas.width = width * ratio;
  canvas.height = height * ratio;
  pen.scale(ratio, ratio);
  pen.font = FONT;
  const letter = pen.measureText('m').width;

  for (const row of boxes) {
    const named = row.filter(box => !box.isMerged && box.width >= 3 * letter);
    const neighbours = [...new Set(named.map(box => box.frame.label))];

    for (const box of row)
      drawBox(box, tree, matches, letter, neighbours);
  }
  placeCursor(tree);
}

/* Selects the frame, and zooms as far in or out as it takes for it to show. */
function reveal(tree, frame) {
  const isWide = () => frame.size && frame.size * canvas.clientWidth >= NARROWEST * tree.zoomed.size;

  while (!tree.zoomed.contains(frame) && !frame.contains(tree.zoomed))
    tree.zoomed = tree.zoomed.parent;
  for (const outer of [frame.parent, frame])
    if (!frame.contains(tree.zoomed) && !isWide())
      tree.zoomed = outer;
  tree.selected = frame;
}

/* Scrolls the element clear of the bars that stay in the window. */
function bringIntoView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  const above = Math.max(byId('tools').getBoundingClientRect().bottom, 0) + ROW - top;
  const footer = byId('footer').offsetHeight || byId('detail').offsetHeight;
  const below = bottom + ROW + footer - innerHeight;

  scrollBy(0, below > 0 ? below : Math.min(-above, 0));
}

function boxAt({ offsetX, offsetY }) {
  return boxes[Math.floor(offsetY / ROW)]?.find(box => offsetX >= box.x && offsetX < box.x + box.width);
}

function hideTip() {
  byId('tip').hidden = true;
}

/* `describe` gives a frame's lines. */
function showTip(event, describe) {
  const box = boxAt(event);
  const tip = byId('tip');

  if (!box)
    return hideTip();
  const [name, ...lines] = box.isMerged
    ? ['Frames too narrow to draw', 'Click for the widest; the arrow keys reach the rest.']
    : describe(box.frame);

  tip.replaceChildren(element('b', name), lines.join('\n'));
  tip.hidden = false;
  const x = Math.min(event.clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 4);
  const below = event.clientY + 18;
  const y = below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8;

  tip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
}
