// node ctf-versus-report.js TEXT JSON: compares `babeltrace2 --clock-cycles --no-delta` with
// `kft report --json`, event by event and field by field. It prints how many values agreed.
'use strict';
const assert = require('assert');
const fs = require('fs');

const lines = (file) => fs.readFileSync(file, 'utf8').split('\n').filter(Boolean);
const TOKEN = /"(?:[^"\\]|\\.)*"|\[\d+\] = |\w+ = |0x[0-9A-F]+|-?\d+/gs;

// Numbers become "#DECIMAL", since JSON's would be rounded to 53 bits.
function readCtf(line) {
	const [, ts, event, rest] = /^\[(\d+)\] (?:\S+ )?(\S+:.*?|perf_\w+): (\{ cpu_id .*)$/s.exec(line);
	const json = rest.replace(TOKEN, (token) => {
		if (token[0] === '"')
			return JSON.stringify(token.slice(1, -1).replace(/\\(.)/g, '$1'));
		if (token.endsWith(' = '))
			return token[0] === '[' ? '' : `"${token.slice(0, -3)}":`;
		return `"#${BigInt(token)}"`;
	});
	const [context, fields] = JSON.parse(`[${json}]`);
	return { ts: `#${BigInt(ts)}`, cpu: context.cpu_id, event, fields };
}

function readReport(line) {
	return JSON.parse(line.replace(/"(?:[^"\\]|\\.)*"|-?\d+/g, (token) => (token[0] === '"' ? token : `"#${token}"`)));
}

// CTF's strings have control characters as a report's text does.
const escaped = (text) => text.replace(/[\x00-\x1f\x7f]/g, (c) =>
	({ '\n': '\\n', '\t': '\\t' })[c] ?? `\\x${c.charCodeAt(0).toString(16).padStart(2, '0')}`);
const number = (hex) => `#${BigInt(hex)}`;
let agreed = 0;

function same(got, want, what) {
	if (Array.isArray(want)) {
		assert.strictEqual(got.length, want.length, what);
		want.forEach((element, i) => same(got[i], element, what));
		return;
	}
	const isAddress = /^0x[0-9a-f]+$/.test(want) && /^#/.test(got);
	assert.strictEqual(got, isAddress ? number(want) : escaped(want), `${what}: ${got} is not ${want}`);
	agreed++;
}

// The names in CTF of a report's fields, where they are not the same or absent.
const RENAMED = { caller: ['parent_ip', 'retaddr'], func: ['func', 'ip'] };
const UNTYPED = new Set(['module', 'error', 'cut', 'args', 'retval']);

function sameField(fields, name, want, isOwn, what) {
	if (isOwn && UNTYPED.has(name))
		return;
	const key = (isOwn && RENAMED[name]?.find((each) => each in fields)) || name.replace(/^_/, '');
	const text = fields[`${key}_sym`] ?? (fields[`${key}_str`] || undefined);

	// In a record that ends too soon, each number is a list of one or none.
	if (`_${key}_length` in fields && !Array.isArray(want))
		same(fields[key], want === null ? [] : [want], `${what} ${name}`);
	else
		same(text ?? fields[key], want, `${what} ${name}`);
}

function sameStack(fields, want, what) {
	const ustack = want.ustack?.flatMap((frame) =>
		[...(frame.inlined ?? []).map(({ func }) => ({ addr: frame.addr, func: `${func} (inlined)` })), frame]);
	const sides = [[want.kstack, '0xffffffffffffff80', '[kernel]'], [ustack, '0xfffffffffffffe00', '[user]']];
	const frames = sides.flatMap(([stack, addr, func]) => (stack?.length ? [{ addr, func }, ...stack] : []));

	same(fields.perf_callchain ?? [], frames.map((frame) => frame.addr), what);
	same(fields.perf_callchain_sym ?? [], frames.map((frame) => frame.func ?? ''), what);
}

// A report may give a held call late, and CTF is in the order of time.
function sorted(events, tid) {
	const key = (each) => `${each.ts.slice(1).padStart(20, '0')} ${each.cpu} ${tid(each)} ${each.event}`;
	return events.map((each) => [key(each), each]).sort(([a], [b]) => (a > b) - (a < b)).map(([, each]) => each);
}

const ctf = sorted(lines(process.argv[2]).map(readCtf), (each) => each.fields.perf_tid);
const report = sorted(lines(process.argv[3]).map(readReport), (each) => each.tid ?? '#-1');

assert.strictEqual(ctf.length, report.length, `${ctf.length} events, not ${report.length}`);
report.forEach((want, i) => {
	const got = ctf[i], what = `${want.event} at ${want.ts}`;
	const isOwn = /^(ftrace:(func|fgraph)|kft:)/.test(want.event);

	same([got.ts, got.cpu, got.event, got.fields.perf_tid, got.fields.perf_pid, got.fields.kft_instance ?? ''],
		[want.ts, want.cpu, want.event, want.tid ?? '#-1', want.pid ?? '#-1', want.instance ?? ''], what);
	for (const [name, value] of Object.entries(want.fields))
		sameField(got.fields, name, value, isOwn, what);
	sameStack(got.fields, want, what);
});
console.log(agreed);
