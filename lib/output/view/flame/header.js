/* Says where the figures are from, and what they are a sum of. */
const CUT_MEANS = 'A call is cut if its entry or its exit is not in the trace: it began before ' +
  'tracing or never returned, events were lost, or a filter on time or CPU left one end out.';

function cutCalls() {
  return allPaths.frames.reduce((sum, { now, before }) => sum + now.cut + (before?.cut ?? 0), 0);
}

function sumOf(trace, total) {
  const rate = trace.hz > 0 ? `, taken ${numeral(trace.hz)} times a second on each CPU` : '';
  const what = {
    calls: ' in traced calls',
    'off-cpu': ' off a CPU, asleep or waiting to run',
    samples: ` of running tasks${rate}`,
    stacks: trace.samples ? `, of which ${numeral(trace.samples)} are timed samples` : '',
  }[data.weight];
  const tasks = trace.tasks === 1 ? 'in 1 task'
    : `summed over ${trace.tasks ? several(trace.tasks, 'task') : 'all tasks'}`;

  return `${weight(total)}${what}, ${tasks}.${
    trace.span ? ` Elapsed from the first to the last: ${duration(trace.span)}.` : ''}`;
}

function widthMeans() {
  return {
    calls: 'The time of a path\u2019s calls, with their callees, interrupts and any sleep that was timed.',
    'off-cpu': 'The time from leaving a CPU at this stack to running again.' +
      (allPaths.frames.some(frame => frame.isOfWaker)
        ? ' Under \u201cwoken by\u201d is the waker\u2019s stack, still with the sleeper\u2019s time.' : ''),
    samples: 'The samples that caught a task here, which estimates time on a CPU.',
    stacks: 'How many of the recorded stacks pass through here. It is not a time.',
  }[data.weight];
}

function origins() {
  const { trace, traceBefore } = data;
  const { root } = allPaths;
  const cut = cutCalls();
  const traces = isDiff ? [traceBefore, trace] : [trace];
  const side = (each, total) => [each.command, sumOf(each, total)].filter(Boolean).join('\n');

  return [
    ['Before', isDiff && side(traceBefore, root.before.total)],
    ['After', isDiff && side(trace, root.now.total)],
    ['Filters', [
      data.filters,
      traces.some(each => each.isCopy) && 'those of kft convert, which made a filtered copy',
    ].filter(Boolean).join(', and ')],
    isDiff ? ['Change', change(root)] : ['Total', sumOf(trace, root.now.total)],
    ['Rates', traces.every(each => each.samples && each.hz > 0) && traces[0].hz !== trace.hz &&
      'They differ, so a change in samples is not the change in time on a CPU.'],
    ['Width', widthMeans()],
    ['Cut', cut > 0 && `${several(cut, 'call')}, whose entry or exit is not in the trace. ` +
      'Only the time of their callees counts.'],
    ['Kernel', [...new Set(traces.map(each => each.kernel))].join(ARROW)],
  ].filter(([, text]) => text);
}

/* Why there is nothing to draw, or ''. */
function whyEmpty(width) {
  if (SIZES[width](allPaths.root))
    return '';
  if (SIZES.both(allPaths.root))
    return `The recording ${width} has nothing to draw. Choose another width.`;
  const cut = cutCalls();

  if (!cut)
    return 'There is no time to draw: every duration is zero.';
  return `There is no time to draw: ${several(cut, 'call')} ${cut === 1 ? 'is' : 'are'} cut, and a cut ` +
    `call has no duration. ${CUT_MEANS} Trace for longer, or with wider filters.`;
}

function showHeader() {
  const { trace, traceBefore } = data;

  document.title = byId('title').textContent =
    isDiff ? traceBefore.file + ARROW + trace.file : trace.command || trace.file || 'kft flame';
  byId('origin').replaceChildren(
    ...origins().flatMap(([term, text]) => [element('dt', term), element('dd', text)]));
  say('gaps', data.gaps && `Incomplete: ${data.gaps}`);
}
