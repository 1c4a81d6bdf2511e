"""Puts the stand-in driver of stand_in_driver.c between anydelta and a real ODBC driver."""

import re
import subprocess

from tests.project import ROOT

TOOLS = ROOT / "build/env/build"
TOPICS = {
    "driver_name": (6, "text"),
    "dbms_name": (17, "text"),
    "dbms_version": (18, "text"),
    "read_only": (25, "text"),
    "default_isolation": (26, "long"),
    "name_case": (28, "short"),
    "quote": (29, "text"),
    "column_name_length": (30, "short"),
    "table_name_length": (35, "short"),
    "transactions": (46, "short"),
    "isolation_levels": (72, "long"),
    "correlation_names": (74, "short"),
    "schema_usage": (91, "long"),
    "catalogue_usage": (92, "long"),
}


def stand_in(project, db, **answers):
    """From here on `db` is a product that anydelta does not know, unless `answers` name one. Returns its log."""
    url = db.server.odbc(db.name)
    real = re.search("Driver=([^;]*)", url)[1]
    driver, log = project.dir / "stand_in.so", project.dir / "odbc.log"
    if not driver.exists():
        compiler = next(TOOLS.glob("bin/*-linux-gnu-gcc"))
        flags = ["-shared", "-fPIC", "-Wall", "-Werror", f"-I{TOOLS}/include", f'-DREAL_DRIVER="{real}"', "-o", driver]
        linked = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.rpartition('/')[0]}", "-ldl"]
        subprocess.run([compiler, ROOT / "tests/stand_in_driver.c", *flags, *linked], check=True)
    # anydelta gives these options to the products that it knows.
    db.url = url.replace(real, str(driver)) + ";BoolsAsChar=0;LFConversion=0;ByteaAsLongVarBinary=1"
    db.stanza = f'[connections.db]\nurl = "{db.url}"\n'
    # MySQL's driver must be recognised, since it reads freed memory when it is asked for the name of a type.
    name = "libmyodbc.so" if db.product == "mysql" else "other.so"
    answers = {"dbms_name": "Other", "dbms_version": "7", "driver_name": name} | answers
    project.env = {f"STAND_IN_INFO_{TOPICS[name][0]}": f"{TOPICS[name][1]}:{value}" for name, value in answers.items()}
    project.env["STAND_IN_LOG"] = str(log)
    log.write_text("")
    return log
