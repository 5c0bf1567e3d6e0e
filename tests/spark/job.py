"""job.py FOLDER ODD_FOLDER QUERY: runs the jobs on a local cluster, and writes their answers."""

import json
import pathlib
import re
import sys

import kft.spark
from pyspark.sql import SparkSession


def save(name, rows):
    lines = (json.dumps(row, separators=(",", ":"), default=int) + "\n" for row in rows)
    pathlib.Path(name).write_text("".join(lines))


def answer(query):
    return [row.asDict() for row in spark.sql(query).collect()]


folder, odd_folder, query = sys.argv[1:]
spark = (
    SparkSession.builder.master("local-cluster[2,1,1024]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .config("spark.sql.shuffle.partitions", "2")
    .config("spark.scheduler.minRegisteredResourcesRatio", "1")
    .getOrCreate()
)

document = (pathlib.Path(__file__).parents[2] / "Documentation/tables.md").read_text()
example = re.search(r"## Spark\n\n```python\n(.*?)```", document, re.DOTALL)[1]
scope = {"kft": kft, "spark": spark}
exec(example.replace("/traces", folder), scope)
save("problems", (vars(problem) for problem in scope["problems"]))
save("columns", [scope["calls"].columns])

reader = spark.read.format("kft").option("columns", "host,file,func,duration,self")
reader.load(folder).cache().createOrReplaceTempView("calls")
save("totals", answer(pathlib.Path("totals.sql").read_text()))
save("slowest", answer(query))
save("partitions", answer(
    "SELECT count(DISTINCT spark_partition_id) AS partitions, count(DISTINCT file) AS files"
    " FROM (SELECT spark_partition_id() AS spark_partition_id, file FROM calls)"
))
# Each executor is a JVM that has run tasks; the first entry is the driver.
executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
each = (executors.apply(index) for index in range(executors.size()))
save("executors", ({"id": one.id(), "tasks": one.completedTasks()} for one in each))

odd = spark.read.format("kft").option("table", "fields").load(odd_folder)
odd.createOrReplaceTempView("fields")
save("fields", answer("SELECT host, most, pointer, added, words FROM fields ORDER BY file, ts"))
spark.stop()
