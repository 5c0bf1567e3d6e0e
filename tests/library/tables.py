"""tables.py CHECK ARGUMENT...: the checks of native/tables that need Python."""

import collections
import gc
import json
import pathlib
import re
import subprocess
import sys
import warnings

import kft
import pyarrow

DOCUMENT = (pathlib.Path(__file__).parents[2] / "Documentation/tables.md").read_text()
PYTHON_BLOCKS = re.findall(r"```python\n(.*?)```", DOCUMENT, re.DOTALL)


def report(*words):
    done = subprocess.run(["kft", "report", *words, "--json"], capture_output=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def rows(*args, **filters):
    table = pyarrow.table(kft.table(*args, **filters))
    table.validate(full=True)
    return table.to_pylist()


def same(got, wanted):
    assert got == wanted, f"\n   got {got}\nwanted {wanted}"


def loaded(text):
    return text and json.loads(text)


def frames_of(event):
    for key, space in ("kstack", "kernel"), ("ustack", "user"):
        for frame in event.get(key, ()):
            for call in (*frame.get("inlined", ()), frame):
                yield space, int(frame["addr"], 16), call.get("func"), call is not frame


def check_events(file, events):
    stacks = collections.defaultdict(list)
    for row in rows(file, "stacks"):
        same(row["depth"], len(stacks[row["stack"]]))
        stacks[row["stack"]].append((row["space"], row["address"], row["func"], row["inlined"]))
    keys = "ts", "cpu", "tid", "pid", "comm", "event"
    for row, event in zip(rows(file, "events"), events, strict=True):
        same([row[key] for key in keys], [event.get(key) for key in keys])
        same(json.loads(row["fields"]), event["fields"])
        same(stacks[row["stack"]], list(frames_of(event)))
    counts = collections.Counter()
    for row in rows(file, "tasks"):
        counts[row["tid"]] += row["events"]
    same(counts, collections.Counter(event["tid"] for event in events if "tid" in event))
    return sum(map(len, stacks.values()))


def check_syscalls(file, events):
    wanted = [event["fields"] for event in events if event["event"] == "kft:syscall"]
    for row, fields in zip(rows(file, "syscalls"), wanted, strict=True):
        for key in "name", "nr", "ret", "errno", "duration":
            same(row[key], fields.get(key))
        same((loaded(row["args"]), loaded(row["files"])), (fields["args"], fields.get("files")))
    return len(wanted)


def check_calls(file, events):
    calls = rows(file, "calls")
    by_id = {call["id"]: call for call in calls}
    for call in calls:
        same(call["duration"] is None, call["cut"])
        same(call["depth"], by_id[call["parent"]]["depth"] + 1 if call["parent"] else 0)
    exits = [event["fields"] for event in events if event["event"] == "ftrace:funcgraph_exit"]
    same(
        [(call["func"], call["duration"], call["error"]) for call in calls if not call["cut"]],
        [(end["func"], end["duration"], end.get("error")) for end in exits if "cut" not in end],
    )
    for line in report("profile", file) if calls else ():
        own = [call for call in calls if call["func"] == line["func"]]
        same(sum(call["self"] or 0 for call in own), line["self"])
        same(sum(call["cut"] for call in own), line["cut"])
    return len(calls)


def check_fields(file, events):
    checked = 0
    for kind in {event["event"] for event in events}:
        if kind.startswith(("ftrace:", "kft:syscall", "kft:lost", "kft:cut")):
            continue
        wanted = [event["fields"] for event in events if event["event"] == kind]
        for row, fields in zip(rows(file, kind), wanted, strict=True):
            for name, value in fields.items():
                got = row.get(name + "_", row[name])
                # Past the end of a short record, JSON has empty strings and arrays.
                got = value if got is None and value in ("", []) else got
                same(hex(got) if isinstance(got, int) and isinstance(value, str) else got, value)
                checked += 1
    return checked


def against_report(*files):
    warnings.simplefilter("ignore", kft.IncompleteWarning)
    reports = {file: report(file) for file in files}
    for check in check_events, check_syscalls, check_calls, check_fields:
        compared = sum(check(file, events) for file, events in reports.items())
        assert compared, f"{check.__name__} had nothing to compare"


def schema(file):
    names = {"string": "text"}
    sections = {
        section.split("\n")[0]: re.findall(r"^\| `(\w+)` \| (\w+) \|", section, re.MULTILINE)
        for section in DOCUMENT.split("\n### ")
    }
    common = sections["Columns of every table"]
    for name in "calls", "syscalls", "stacks", "tasks", "events", "recordings":
        fields = kft.table(file, name).schema
        same(
            [(field.name, names.get(str(field.type), str(field.type))) for field in fields],
            common[:2 if name == "recordings" else None] + sections[name],
        )


def consumers(file, large):
    import duckdb
    import pandas

    code = PYTHON_BLOCKS[1].replace("trace.dat", file).replace('"cat"', '"keepidle"')
    first, *uses = code.splitlines()
    scope = {"kft": kft, "pyarrow": pyarrow, "pandas": pandas, "duckdb": duckdb}
    exec(first, scope)
    table, frame, totals = (eval(use, scope) for use in uses)
    del scope["calls"]
    gc.collect()
    wanted = {line["func"]: line["self"] for line in report("profile", file)}
    same(table.column_names, ["func", "self"])
    same(dict(totals), wanted)
    same(frame.groupby("func")["self"].sum().to_dict(), wanted)
    same(sum(table["self"].to_pylist()), sum(wanted.values()))
    # A copy would be in pyarrow's own memory.
    before = pyarrow.total_allocated_bytes()
    table = pyarrow.table(kft.table(large, "turn"))
    assert pyarrow.total_allocated_bytes() - before < table.nbytes / 100


def failure(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


def trouble(lossy, damaged):
    lost = sum(event["fields"]["count"] for event in report(lossy) if event["event"] == "kft:lost")
    table = kft.table(lossy, "calls")
    with warnings.catch_warnings(record=True) as caught:
        pyarrow.table(table)
    same([str(warning.message) for warning in caught], [table.incomplete])
    same(table.incomplete, f"{lossy} is incomplete: {lost} events were lost")
    warnings.simplefilter("error")
    assert failure(OSError, lambda: pyarrow.table(table)).endswith(table.incomplete)
    warnings.simplefilter("ignore")
    reader = kft.table(damaged, "events").reader()
    assert reader.read_next_batch().num_rows
    assert damaged in failure(OSError, reader.read_next_batch)
    assert "'calls'" in failure(kft.NoSuchTable, lambda: kft.table(lossy, "cals"))
    assert "'func'" in failure(kft.Error, lambda: kft.table(lossy, "calls", ["fun"]))
    assert "twice" in failure(kft.Error, lambda: kft.table(lossy, "calls", ["id", "id"]))
    assert "nobody" in failure(kft.Error, lambda: kft.table(lossy, "calls", comm="nobody"))


def parquet(folder):
    from pyarrow.parquet import read_table

    def original(text):
        return eval(PYTHON_BLOCKS[0], {"re": re, "text": text})

    first, _, changed = read_table(f"{folder}/fields.parquet").to_pylist()
    same((first["least"], first["most"], changed["most"]), (-2**63, 2**64 - 1, -2**63))
    same(original(changed["comm"]), b"\\xff\xff\\")
    [row] = read_table(f"{folder}/formula.parquet").to_pylist()
    same(original(row["comm"]), b'=\033[2J",\n\xff\xc2\x9b;')
    same(original(row["text"]), b"\"\\'{};*/ /*\t\033[2J\xff\xc3 caf\xc3\xa9\n")


def pruning():
    import duckdb
    from kft._query import mentioned_columns

    for query, wanted in {
        "SELECT count(*) FROM calls": set(),
        "SELECT Func.upper() FROM calls WHERE self > 1": {"func", "self"},
        "SELECT c.ts FROM calls c JOIN stacks USING (file, stack)": {"c", "ts", "file", "stack"},
        "FROM calls": None,
        "SELECT c FROM calls c": None,
        "SELECT #3 FROM calls": None,
        "SELECT x FROM calls c(x)": None,
        "SELECT count(*) FROM calls NATURAL JOIN tasks": None,
        "SELECT max(COLUMNS('d.*')) FROM calls": None,
        "DESCRIBE calls": None,
        "COPY calls TO 'x'": None,
    }.items():
        same((query, mentioned_columns(duckdb.connect(), query)), (query, wanted))


globals()[sys.argv[1]](*sys.argv[2:])
