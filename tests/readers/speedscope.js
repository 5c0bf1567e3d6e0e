// node speedscope.js FOLDER FILE: what speedscope's own importer makes of a file, as JSON Lines of
// {thread, path, start, end}, one for each slice. A complaint of the importer is a failure.
'use strict';
const fs = require('fs');
const vm = require('vm');

const [folder, file] = process.argv.slice(2);
const release = `${folder}/dist/release`;
const bundle = fs.readdirSync(release).find((name) => /^speedscope-.*\.js$/.test(name));
// The package has only the whole page. It is stopped where it would start to load its importer.
const source = fs.readFileSync(`${release}/${bundle}`, 'utf8')
	.replace(/var \w+=Promise\.resolve\(\)\.then\(\(\)=>\((\w+\(\),\w+)\)\);\w+\.then/, 'return importer=($1);$&');
const anything = new Proxy(function () {}, {
	get: (_, key) => (key === Symbol.toPrimitive ? () => '' : anything),
	apply: () => anything,
	construct: () => anything,
});
const complain = (...words) => {
	console.error('speedscope:', ...words);
	process.exitCode = 1;
};
const page = {
	importer: null, TextDecoder, TextEncoder, URL, setTimeout,
	self: anything, window: anything, document: anything, navigator: anything, matchMedia: anything, localStorage: anything,
	console: { log() {}, warn: complain, error: complain },
};

vm.runInNewContext(source, page);
page.importer.importProfileGroupFromText(file, fs.readFileSync(file, 'utf8')).then((group) => {
	for (const profile of group.profiles) {
		const open = [];
		profile.forEachCall(
			(node, start) => open.push({ name: node.frame.name.replace(/ \{.*/s, ''), start }),
			(_, end) => {
				const path = open.map((call) => call.name).join(';');
				console.log(JSON.stringify({ thread: profile.getName(), path, start: open.pop().start, end }));
			});
	}
});
